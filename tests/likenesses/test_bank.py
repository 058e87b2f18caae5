import zlib

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

from imagination_captioning.likenesses.bank import TABLE_FILE, VECTORS_FILE, Bank
from imagination_captioning.likenesses.embedders import Embedders
from imagination_captioning.likenesses.search import Search
from imagination_captioning.likenesses.table import Likeness
from imagination_captioning.likenesses.vectors import TextVectors

LIKENESSES = [
    Likeness(f"thing {number // 2}", False, f"toy {number}", source="met/1" * (number < 2))
    for number in range(200)
]


def embed(texts):
    seeds = (torch.Generator().manual_seed(zlib.crc32(text.encode())) for text in texts)
    return torch.nn.functional.normalize(torch.stack([torch.randn(16, generator=each) for each in seeds]))


def recording():
    asked = []
    return Embedders(lambda texts: asked.extend(texts) or embed(texts), embed), asked


@pytest.fixture
def saved(tmp_path):
    Bank.build(LIKENESSES, Embedders(embed, embed)).save(tmp_path)
    return tmp_path


@given(st.integers(1, 60), st.integers(1, 16))
def test_stored_vectors_come_back_and_multiply_as_their_full_form(count, components):
    texts = list(map(str, range(count)))
    fitted = TextVectors.fit(texts, embed(texts), components)
    vectors, queries = TextVectors.from_tensors(fitted.to_tensors("own"), "own"), embed(["a", "b"])
    assert torch.equal(vectors[:], fitted[:])
    torch.testing.assert_close(vectors.dot(queries), vectors[:] @ queries.T)


def test_four_bits_keep_a_vector_close():
    texts = list(map(str, range(500)))
    assert torch.cosine_similarity(TextVectors.fit(texts, embed(texts), 16)[:], embed(texts)).mean() > 0.99


def test_a_saved_bank_loads_whole_and_embeds_nothing(saved):
    embedders, asked = recording()
    assert (Bank.in_folder(saved, embedders).likenesses, asked) == (LIKENESSES, [])


def test_after_an_edit_only_the_new_subject_is_embedded(saved):
    header, *rows = (saved / TABLE_FILE).read_text().splitlines()
    (saved / TABLE_FILE).write_text("\n".join([header, "New Thing\tno\ta toy", *reversed(rows[1:])]))
    embedders, asked = recording()
    bank = Bank.in_folder(saved, embedders)
    assert asked == ["new thing"]
    assert torch.cosine_similarity(bank.appearances[:], embed(bank.subjects)).min() > 0.9


def test_damaged_or_newer_vectors_are_refused(saved):
    file = saved / VECTORS_FILE
    save_file({name: each.clone() for name, each in load_file(file).items()}, file, {"format_version": "2"})
    with pytest.raises(ValueError, match="needs a newer"):
        Bank.in_folder(saved, Embedders(embed, embed))
    file.write_bytes(b"cut off")
    with pytest.raises(ValueError, match=r"likenesses\.safetensors: damaged.*--fresh"):
        Bank.in_folder(saved, Embedders(embed, embed))


def test_an_image_finds_its_subject_unless_that_was_written_for_it(saved):
    bank = Bank.in_folder(saved, Embedders(embed, embed))
    search, (image,) = Search(bank, embed(["a", "b", "c"])), embed(["thing 0"])
    numbers, _ = bank.likenesses_of(search.sight(image).best(1))
    assert [bank.likenesses[each] for each in numbers] == LIKENESSES[:2]
    assert 0 not in search.sight(image, "met/1").best(10)
