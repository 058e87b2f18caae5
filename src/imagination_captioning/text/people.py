"""Tell whether a phrase names a person, by a word's ending where that shows it and otherwise by a list."""

import re

from .inflection import bare_words, noun_forms
from .words import word_set

# "The girl looks like a boy" is not a simile, and may offend.
PLAIN_PEOPLE = noun_forms("person man woman boy girl child kid lady guy male female")

PRONOUNS_FOR_PEOPLE = word_set(
    "he she him his her hers i me my we us our you your someone somebody everyone everybody who"
)
BY_AGE_OR_TIE = """
    baby infant toddler youngster teen teenager youth adult elder senior gentleman maiden lad lass dude
    fellow folk human individual figure nude blonde brunette redhead couple family crowd audience mother
    father mom mum dad parent grandmother grandfather grandma grandpa granny grandparent son daughter
    grandson granddaughter brother sister sibling twin aunt uncle cousin niece nephew husband wife spouse
    widow widower bride groom bridesmaid friend lover neighbour neighbor stranger guest visitor citizen
    villager foreigner immigrant migrant refugee orphan african asian arab european american indian jew
    muslim christian hindu sikh adolescent gal member crew team choir
"""
BY_RANK_OR_FAITH = """
    king queen prince princess emperor empress duke duchess lord sultan chief leader president mayor senator
    knight courtier courtesan peasant servant maid butler slave beggar prisoner saint monk nun friar priest
    priestess pope bishop rabbi imam preacher pastor pilgrim prophet apostle disciple martyr worshipper
    mourner jesus christ madonna goddess hero heroine
"""
BY_WORK = """
    worker labourer laborer employee boss manager secretary clerk cashier vendor seller merchant trader
    peddler waiter waitress bartender barista chef cook baker butcher grocer farmer gardener shepherd
    shepherdess herder rancher hunter miner builder bricklayer carpenter plumber welder mechanic engineer
    architect tailor seamstress weaver potter cobbler barber hairdresser janitor nanny nurse doctor surgeon
    medic paramedic vet teacher professor student pupil scholar graduate lawyer judge banker officer cop
    police sheriff detective guard lifeguard ranger soldier warrior veteran sergeant captain sailor pirate
    pilot astronaut driver trucker conductor attendant hostess porter courier reporter photographer painter
    sculptor writer author poet actor actress model sitter performer entertainer dancer ballerina singer
    rapper drummer trumpeter fiddler bagpiper busker clown jester juggler acrobat geisha samurai gladiator
    matador mime puppeteer rescuer official professional
"""
BY_PASTIME = """
    player athlete coach referee umpire batter catcher goalie footballer cricketer golfer boxer wrestler
    fencer archer gymnast weightlifter bodybuilder cheerleader jockey rider biker racer runner jogger
    sprinter walker hiker climber mountaineer backpacker skier skater skateboarder snowboarder surfer swimmer
    diver bather sunbather rower paddler kayaker angler traveller traveler passenger commuter shopper
    customer patient spectator onlooker bystander passerby protester reader drinker smoker contestant
"""
PEOPLE = (
    PLAIN_PEOPLE | PRONOUNS_FOR_PEOPLE | noun_forms(BY_AGE_OR_TIE + BY_RANK_OR_FAITH + BY_WORK + BY_PASTIME)
)

# Endings that make a word for a person: "fisherwomen", "schoolboy", "cellist", "optician", "beekeeper".
_PERSON_ENDING = re.compile(
    r"\w{3,}(m[ae]n|person|people|folk|child|children|boy|girl|wife|wives|maid|lady|ladies|ist|[ir]cian|[rt]arian"
    r"|estrian|smith|keeper|worker|fighter|monger|player|dancer|rider|driver|surfer|boarder|goer)s?"
)
_NOT_PEOPLE = noun_forms(
    "abdomen specimen cyclamen stamen dolmen bitumen caiman ottoman talisman doberman harvestman snowman "
    "checklist playlist screwdriver strider lowrider radiolarian "
    "planarian birman desman norfolk suffolk"
)


def names_a_person(phrase: str) -> bool:
    words = bare_words(phrase)
    # Further on, these would stand for a thing that the phrase has named: "zebras with their heads down".
    return words[:1] in (["they"], ["their"]) or any(map(_is_a_person, words))


def _is_a_person(word: str) -> bool:
    return word in PEOPLE or (word not in _NOT_PEOPLE and _PERSON_ENDING.fullmatch(word) is not None)
