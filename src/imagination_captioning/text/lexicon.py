"""The word lists of the simile rules, and the closed word classes that all the text rules share.

These describe English. Words that one set of weights overuses are in its config: see `AvoidedWords`.
The words for people and the insults are in people.py and insults.py.
"""

from .words import word_set

# Closed classes

ARTICLES = word_set("a an the")
DETERMINERS = ARTICLES | word_set(
    "this that these those my your his her its our their some any each every another other several many "
    "few both all no such"
)
NUMBERS = word_set("one two three four five six seven eight nine ten")
CONJUNCTIONS = word_set("and or but nor so because while whereas although though if when where than whether")
PREPOSITIONS = word_set(
    "about above across after against along alongside amid among around as at atop before behind below "
    "beneath beside between beyond by down during for from in inside into like near next of off on onto "
    "out outside over past through throughout to toward towards under underneath up upon with within without"
)
AUXILIARIES = word_set("am is are was were be been being has have had do does did could would should might")
PRONOUNS = word_set("i me you he him she it we us they them there which who whom whose what")
FUNCTION_WORDS = DETERMINERS | NUMBERS | CONJUNCTIONS | PREPOSITIONS | AUXILIARIES | PRONOUNS
# A comparison that begins with one of these is a clause and not a thing.
CLAUSE_OPENERS = AUXILIARIES | CONJUNCTIONS | PRONOUNS
# A subject cannot end on one of these.
NEEDS_A_NOUN = (
    ARTICLES | PREPOSITIONS | CONJUNCTIONS | AUXILIARIES | word_set("my your his her its our their")
)
IRREGULAR_PLURALS = word_set("they these people men women children")

# Verbs

SINGULAR_VERBS = word_set(
    "is has was looks appears seems stands sits contains features shows stretches depicts portrays displays "
    "illustrates captures represents resembles holds wears"
)
PLURAL_VERBS = word_set(
    "are have were look appear seem stand sit contain feature show stretch depict portray illustrate "
    "represent resemble hold wear"
)
# With "like" after it, each of these is a keyword.
VERBS_BEFORE_LIKE = word_set("is are looks look seems seem feels feel shaped")
# These make a comparison but are not keywords, so "stands like a tower" would still need a second one.
NEAR_KEYWORDS = word_set("like resembles")

# Subjects

# Whole figures, which have no single shape or colour to compare, as `singular` stems. Stored aptness judges
# were trained with this list as a feature, so it must not grow. people.py is what tells who is a person.
FIGURES = word_set(
    "person people man men woman women boy girl child children kid baby babie toddler teenager lady ladie "
    "gentleman guy mother father couple family figure nude bride player worker rider dancer singer skier "
    "surfer swimmer climber runner soldier saint king queen monk nun he she his her "
    "dog puppy puppie crowd hiker cyclist biker skater skateboarder snowboarder"
)

# Words that say nothing new

# "It looks like a painting" is a tautology.
IMAGE_NOUNS = word_set("painting picture photo")
# Trained decoders may not write these anywhere in a simile.
IMAGE_WORDS = IMAGE_NOUNS | word_set("image photograph")
# An untrained model has many more ways to talk about the image or the prompt instead of the scene.
META_WORDS = IMAGE_WORDS | word_set(
    "painted drawing illustration artwork art sketch portrait scene "
    "canvas poster frame center centre background foreground object subject main overall entire following "
    "provided given first answer text word artist bit silhouette simile metaphor"
)
# "The feline looks like a cat" gets round the rule against naming the subject twice.
FORMAL_SYNONYMS = word_set("feline canine equine beverage")
# A comparison may repeat these from its subject: "The black dog looks like a black torpedo".
QUALITIES = word_set(
    "black white grey gray brown red orange yellow green blue purple pink gold golden silver dark pale "
    "bright big small little tiny huge long tall wide round"
)

# Comparisons to an action or a mood, and not to a thing

SUBJECT_PRONOUNS = word_set(
    "i you he she we they i'm you're he's she's we're they're they've hes shes theyre"
)
SOMEONE = word_set("someone somebody people")
CLAUSE_JOINERS = word_set("and but or so because that which who where when while with as")
MOOD_WORDS = (
    AUXILIARIES
    | PRONOUNS
    | word_set(
        "my this it's because painting picture image feel feels makes something "
        "someone somewhere place scene day time"
    )
)
