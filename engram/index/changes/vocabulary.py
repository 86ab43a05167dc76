"""The words that tell of a change. Patterns read lower-case tokens with a space around each."""

import re


def _any(words: str) -> str:
    """Alternatives, where `_` is a space."""
    return f"(?:{'|'.join(words.split()).replace('_', ' ')})"


_SWAPPING = _any("""
    switch(?:ed|ing|es)? replac(?:ed|ing|es?) swap(?:ped|ping)? migrat(?:ed|ing|ion_to|e_to)
    supersede[sd]? rebuilt mov(?:ed|ing|e) ported rewr(?:ote|itten) converted transition(?:ed|ing)
    relocated renamed revert(?:ed|ing)? rolled_back cut_over t(?:ook|akes|aken|aking)_over handed
    shifted traded adopted umgestiegen umgestellt gewechselt ersetzt cambi(?:amos|ado|é)
    reemplaz\\w+ migr(?:amos|é) remplac\\w+ passés? trocamos mudamos
""")
_ENDING = _any("""
    drop(?:ped|ping)? ditch(?:ed|ing)? abandon(?:ed|ing)? scrap(?:ped|ping)? retir(?:ed|ing)
    remov(?:ed|ing) ripped_out g(?:ave|iving)_up got_rid stop(?:ped)? quit cancell?ed killed
    decommissioned deprecated discontinued sunset(?:ted)? phas(?:ed|ing)_out shut_down dumped
    uninstalled disabled turned_off obsolete gone dead banned
    (?:good)?bye(?=_[^,]+,_hello) left sold forget
""")
_ADJUSTING = _any("""
    chang(?:ed|ing|e) updated? upgrad(?:ed|ing) downgraded bump(?:ed)? raised lowered increased
    decreased reduced shortened extended lengthened doubled halved cut_(?:down|to|the) tightened
    relaxed loosened postponed rescheduled pushed_(?:back|to) brought_forward went_(?:up|down) rose
    revised adjusted resized scaled
""")
_OVERRULING = _any("""
    instead rather_than in_favou?r_of in_place_of no_longer any_?more after_all correction actually
    scratch_that second_thoughts? changed_(?:my|our)_minds? turn(?:ed|s)_out previously formerly
    back_to -> → nicht_mehr statt ya_no en_(?:vez|lugar)_de au_lieu_d[eu]
""")
_DATING = _any("""
    now nowadays these_days going_forward henceforth from_(?:today|here|next|this) as_of starting
    effective new currently since_(?:last|yesterday|the|this|\\w+day) jetzt nun ab_sofort ahora
    désormais maintenant agora
""")
_ADDING = _any(
    "also too_$ too_[.,;] as_well additionally another added adding alongside second_\\w+"
)
_DENYING = _any("not no never don't doesn't isn't aren't won't can't cannot avoid without off")
_HAPPENING = _any("""
    fixed passed failed shipped released deployed merged finished met bought called_\\w+_about
    reviewed wrote ran tested found saw closed opened investigated
""")
_LIKING = _any("likes? loves? enjoys? hates? knows? speaks? supports needs? can allergic")

CUES = {
    name: re.compile(f" {pattern}(?: |$)")
    for name, pattern in {
        "swapping": _SWAPPING,
        "ending": _ENDING,
        "adjusting": _ADJUSTING,
        "overruling": _OVERRULING,
        "dating": _DATING,
        "adding": _ADDING,
        "asking": r"\? $",
        "denying": _DENYING,
        "happening": f"(?<! is )(?<! are ){_HAPPENING}",  # which a later event does not undo
        "one of many": _LIKING,  # of which a second does not push out the first
    }.items()
}
OF_CHANGE = frozenset(("swapping", "ending", "adjusting", "overruling", "dating"))
CUE_WORD = re.compile("|".join((_SWAPPING, _ENDING, _ADJUSTING, _OVERRULING, _DATING, _DENYING)))

_BEFORE_OLD = _any("""
    instead_of rather_than in_place_of no_longer not don't never previously formerly
    \\(_was ,_was used_to_be supersedes replaces replac(?:ed|ing|e)(?!_by|_with) swap(?:ped|ping)?
    renamed traded mind_(?:on|about) (?:mov|migrat|switch)\\w+_(?:off|away) cambiamos statt
    en_(?:vez|lugar)_de au_lieu_d[eu]
""")
_FROM = f"(?:{_SWAPPING}|{_ADJUSTING}|up|down)(?: [^ .;]+){{0,6}}? from|von(?= \\S+ (?:auf|zu) )"
_OVER = "(?:prefer|use|chose|choose|picked|with)(?: [^ .;]+){1,3} over"
OLD_FOLLOWS = re.compile(f" (?:{_ENDING}|{_BEFORE_OLD}|{_FROM}|{_OVER})(?= (.{{1,100}}))")
_IS = "(?:is|are|was|were|has been|have been|got|est|wurde)(?: being| now)?"
OLD_LEADS = re.compile(
    f" (?:{_IS} (?:{_ENDING}|replaced|superseded|remplacée?|out|no longer|too|overkill)"
    "|turned out|no longer|didn't work|->|→) "
)
NEW_FOLLOWS = re.compile(" (?:to|with|by|adopted|hello|favou?r of|->|→|auf|por|par)(?= (.{1,100}))")

# What follows these is the choice that was made, in whatever case it is written.
BEFORE_A_CHOICE = frozenset("use uses using prefer prefers via with through by".split())
BEFORE_A_VALUE = BEFORE_A_CHOICE | frozenset("is are in on at to as from under = :".split())
# A first word that these follow is a name, though any first word has a capital.
AFTER_A_NAME = re.compile(
    r" \S+ (?:owns|manages|handles|holds|leads|maintains|powers|hosts|issues|sends|took|takes"
    r"|replaces|does|runs (?:the|our)|is (?:the|our|my|on call|in charge|responsible)) "
)
PREDICATE = re.compile(r" (?:is|are|be)(?: now| only| not)? (\w+ed|built|written|sent|kept|shown) ")
REASON = re.compile(
    r"(?<=\w),? (?:because|since|due to|so that|as it|which)\b[^.;,]*", re.IGNORECASE
)
ARTICLES = frozenset("a an the our my their its all any".split())
LEAD_IN = ARTICLES | frozenset("use using uses used on of out from with be in to old".split())
LITTLE = LEAD_IN | frozenset(
    """
    about after again also always am and are as at back be because been before being both but by can
    could did do does done down each every everything everywhere for get gets go goes going had has
    have he her here his how i if into is it just let live lives longer may me more must only or
    over per please rather she should since so some than that them then there these they this those
    through too under up us very via was we went were what when where which while who will would you
    your favour favor forward today took decided decision chose note handle handles handled prefer
    prefers uses run runs running happen happens kept keep keeps set powered hello off dr mr ms mrs
    der die das den dem wir ist sind auf mit von zu el la los las se con por de en le les est par
    avec du des
    """.split()
)
QUANTITIES = frozenset(
    """
    one two three four five six seven eight nine ten twelve twice once times half noon midnight
    second seconds minute minutes hour hours day days week weeks month months year years kb mb gb tb
    ms hourly nightly daily weekly fortnightly monthly quarterly yearly annually true false
    january february march april june july august september october november december
    """.split()
    + [f"{day}day{s}" for day in "mon tues wednes thurs fri satur sun".split() for s in ("", "s")]
)
# Short forms that no stemmer joins, with the stem of the long form.
SAME = {
    word: stem
    for stem, words in {
        "email": "mail mails",
        "write": "written",
        "build": "built",
        "send": "sent",
        "certif": "cert certs",
        "develop": "dev",
        "end-to-end": "e2e",
        "databas": "db dbs",
        "postgr": "postgresql pg",
        "kubernet": "k8s",
        "document": "docs doc",
        "configur": "config configs",
        "authent": "auth",
        "product": "prod",
        "repositori": "repo repos",
        "infrastructur": "infra",
        "deploi": "deployment deployments",
        "maximum": "max",
        "minimum": "min",
    }.items()
    for word in words.split()
}
# Things that stand side by side, so that what holds for one says nothing of another.
_SIDES = (
    "production/prod staging development/dev locally preview sandbox qa",
    "frontend/front-end/client backend/back-end/server mobile desktop",
    "ios/iphone android",
    "macos/mac linux/ubuntu windows",
    "unit integration end-to-end/e2e smoke",
    "minimum/min maximum/max",
    "read/reads write/writes",
    "inbound/incoming outbound/outgoing",
    "internal/private external/public",
    "primary replica/secondary/standby/fallback",
    "free paid pro premium enterprise",
    "work personal/home",
    "weekdays/weekday weekends/weekend",
    "summer winter",
)
SIDES = {
    word: (number, side)
    for number, sides in enumerate(_SIDES)
    for side in sides.split()
    for word in side.split("/")
}
