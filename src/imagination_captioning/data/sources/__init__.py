"""One reader for each source of captions."""

from .artemis import ARTEMIS
from .coco_format import COCO, VIZWIZ
from .custom import CUSTOM, SAMPLE
from .flickr import FLICKR8K, FLICKR30K
from .open_pictures import OPEN_PICTURES
from .vivid import VIVID

SOURCES = {
    source.name: source
    for source in (SAMPLE, ARTEMIS, COCO, FLICKR30K, FLICKR8K, VIZWIZ, CUSTOM, VIVID, OPEN_PICTURES)
}
