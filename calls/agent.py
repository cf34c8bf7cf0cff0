"""What the agent does on each move of `calls.moves`. A method may return a further cue.

Every agreement passes `_agree`, which only an offer that the gate has recorded as agreed reaches.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import NamedTuple

from calls import wording
from calls.clerk import Clerk
from calls.deal import NOTHING, REPORTS, Deal, costs
from calls.errand import Brief, Story, local
from calls.events import Words
from calls.gatekeeper import Ruling
from calls.hearing import Heard
from calls.mandate import Offer
from calls.purpose import Purpose, menu_keys
from calls.relay import counter_offers
from calls.voice import Voice
from calls.wording import phrase
from gate.operations import Operation

# How often each thing may happen in one call before the agent gives up.
TRIES_MAX = {"decline": 5, "same": 2, "persist": 1, "stall": 3, "prompt": 2, "withhold": 1}
MENU_REPEATS_MAX = 3
REFUND_DAYS = 10  # when to follow up a refund that was promised with no date


class Question(NamedTuple):
    """A decision that waits for the person: about an offer, or else about what was wanted."""

    id: str
    ruling: Ruling | None
    wanted: tuple[str, ...] = ()


class Agent:
    def __init__(
        self,
        brief: Brief,
        story: Story,
        deal: Deal,
        voice: Voice,
        clerk: Clerk,
        press: Callable[[str], None],
    ) -> None:
        self._brief, self._story, self._deal, self._voice = brief, story, deal, voice
        self._clerk, self._press = clerk, press
        self.heard: Heard = Heard("", "")  # the line being answered,
        self.ruling: Ruling = NOTHING  # and the ruling on it
        self.dropped = NOTHING  # an offer whose acceptance never played, until there is another
        self.words = Words("", "", False)  # what the person last sent to be relayed
        self.question: Question | None = None
        self.accepting: list[tuple[str, Ruling]] = []  # in the turn that is being gathered
        self.result = ""  # the ending that the other side's words have earned
        self.purpose = Purpose(brief, deal, voice)
        self.disputed = self.can_transfer = self.awaits_reference = self._has_refused = False
        self.lines_heard = 0
        self._checked_at: int | None = None
        self._tries: Counter[object] = Counter()

    # Getting through

    def choose(self) -> str | None:
        self._voice.introduced = False
        self._tries[self.heard.menu] += 1
        times = self._tries[self.heard.menu]
        if times >= MENU_REPEATS_MAX:
            return "menu_loops"
        if keys := menu_keys(self.heard, self._deal.mandate.goal):
            self._press(keys[min(times, len(keys)) - 1])
        return None

    def tell_machine(self) -> None:
        """A machine gets the disclosure and a number to call, and nothing of the errand."""
        self._voice.introduced = False
        self._voice.add(phrase("machine"))
        if number := self._voice.public.get("callback"):
            self._voice.add(phrase("call_back", number=number))

    def hold(self) -> None:
        if "transfer" in self.heard.acts:
            self._voice.introduced = False

    def state_purpose(self) -> str | None:
        if self.is_confirmed:
            return "settled"
        if self.heard.acts >= {"greeting", "asks_purpose"} and self.purpose.stated:
            self._voice.introduced = False  # someone new
        self.purpose.say()
        if self._brief.reference:
            self._voice.say(phrase("earlier_reference", reference=self._brief.reference))
        return None

    def identify(self) -> str | None:
        wanted = self.heard.wants
        known = [fact for fact in wanted if self._voice.may_share(fact)]
        self._give(known)
        others = tuple(fact for fact in wanted if fact not in known)
        if not others or (known and self._tries[others] == 0):
            self._tries[others] += 1  # they may have asked for either, so see if this will do
            return None
        if self._tries["withheld", others]:
            return self._withhold(others)
        return self._ask(self._clerk.disclosure(others, self._turn), None, others)

    def hand_over(self) -> str:
        if not self.can_transfer:
            return "needs_you"
        return self._ask(self._clerk.disclosure(("you",), self._turn), None, ("you",))

    # Bargaining

    def negotiate(self) -> str | None:
        ruling, self.dropped = self.ruling, NOTHING
        self.withdraw()
        if self.result == "callback":
            self.result = ""
        if ruling.offers in self._deal.turned_down:
            return self._decline(ruling)
        offer = self._clerk.offer(ruling, self._deal.mandate, self._turn)
        if offer.status == "pending":
            self._deal.refuse(ruling)  # until the person says otherwise
            return self._ask(offer, ruling)
        return self._accept(offer.id, ruling) if offer.status == "agreed" else self._decline(ruling)

    def confirm(self) -> str | None:
        if self.is_confirmed:
            self.disputed &= not self.heard.waivers or bool(self._deal.standing)
            return "settled"
        if self._deal.mandate.goal == "question" or self._deal.lacks_time():
            return self._counted("stall", "stalled") or self.state_purpose()
        self.ruling = self._deal.go_ahead(self.heard)
        return self.negotiate()

    def take_yes(self) -> str | None:
        id, ruling, wanted = self._answered()
        if ruling:
            return self._accept(id, ruling)
        if wanted == ("you",):
            return "transfer"
        self._voice.released.update(wanted)
        self._give([fact for fact in wanted if self._voice.may_share(fact)])
        return None if all(map(self._voice.may_share, wanted)) else "relay"

    def take_no(self) -> str | None:
        _, ruling, wanted = self._answered()
        if ruling:
            self._deal.turned_down.append(ruling.offers)
            return self._decline(ruling)
        return "needs_you" if wanted == ("you",) else self._withhold(wanted)

    def take_counter(self) -> str | None:
        id, ruling, _ = self._answered()
        if ruling is None:
            raise RuntimeError("only an offer can be countered")
        mandate, words = self._deal.mandate, self._clerk.look(id).detail["counter"]
        offers = counter_offers(words, mandate, local(self._voice.now, mandate.zone))
        self._deal.widen(offers)
        self._deal.turned_down.append(ruling.offers)
        self._deal.refuse(ruling)
        self._voice.say(phrase("decline_plain"))
        terms = wording.terms(offers, mandate.currency)
        if not (offers and self._voice.say(phrase("counter", terms=terms), agreed=offers)):
            self._voice.blocks(words, ["I found no amount, time or option to propose in that."])
            self.purpose.say()
        return None

    def persist(self) -> str | None:
        if self.result == "callback":
            self.result = ""
        if self._deal.standing:
            return "no_deal"
        return self._counted("persist", "refused") or self._say("another_way")

    def withdraw(self) -> None:
        """Close the open decision, since what it asks about has passed."""
        if self.question:
            self._clerk.move(self._answered().id, "cancelled")

    # Finishing

    def note_confirmation(self) -> None:
        heard, story = self.heard, self._story
        story.confirmation = heard.text
        is_only_promised = "done" not in heard.acts and "refund_promised" in heard.acts
        is_chased = self._deal.mandate.goal == "refund"
        self.result = "promised" if is_only_promised and is_chased else "done"
        if heard.acts & {"refund_promised", "refund_possible"}:
            today = local(self._voice.now, self._deal.mandate.zone).date()
            story.follow_up = heard.when.day or today + timedelta(REFUND_DAYS)

    def forget_confirmation(self) -> None:
        self.result = self._story.confirmation = ""
        self._story.follow_up, self.awaits_reference = None, False

    def take_confirmation(self) -> str | None:
        heard, story = self.heard, self._story
        self.withdraw()
        if self._deal.unagreed(heard):
            self.note_confirmation()
            self.disputed = True
            self._say("object")
            return "settled"
        if not self.purpose.stated and not story.agreed:
            return self.state_purpose()  # they cannot have done what they were not asked
        is_about_it = heard.options or heard.when.day or story.agreed or self._checking
        if not (is_about_it or "refund_promised" in heard.acts):
            return self._check()  # "your account is updated" is not "it is cancelled"
        self.note_confirmation()
        if self._deal.standing:
            self._refuse(self._deal.standing)
        if story.reference or self.awaits_reference:
            return "settled"
        self.awaits_reference = True
        return self._say("ask_reference")

    def take_answer(self) -> str:
        self._story.confirmation, self.result = self.heard.text, "answered"
        return "settled"

    def take_callback(self) -> str:
        self.result = self.result or "callback"
        return "settled"

    def check_status(self) -> str | None:
        """Make what sense can be made of a line that neither proposes nor asks anything."""
        acts, goal = self.heard.acts, self._deal.mandate.goal
        if self.is_confirmed:
            return "settled"
        is_yes = "yes" in acts and "sympathises" not in acts  # "yes, I understand" grants nothing
        if is_yes and self._checking:
            return self.take_confirmation()
        if is_yes and self._deal.standing and self._has_refused:  # to "without the charge?"
            self._deal.standing.clear()
            return self.confirm()
        if "no" in acts and self._tries["persist", None]:  # to "is there another way?"
            return "refused"
        if cue := self._counted("stall", "stalled"):
            return cue
        if goal != "question" and (self._story.agreed or goal in self.heard.options):
            return self._check()
        return self._say("thanks") if is_yes and self.purpose.stated else self.state_purpose()

    def demur(self) -> str | None:
        if cue := self._counted("stall", "stalled"):
            return cue
        if self.purpose.stated and not self._deal.lacks_time():
            self._say("do_not_know")
        return self.state_purpose()

    def recap(self) -> None:
        agreed = self._story.agreed
        terms = wording.terms(agreed, self._deal.mandate.currency)
        self._voice.say(phrase("recap", terms=terms), phrase("decline_plain"), agreed=agreed)

    def repeat(self) -> str | None:
        if not self._voice.last:
            return self.state_purpose()
        for said in self._voice.last:
            self._voice.add_checked(*said)
        return None

    def prompt(self) -> str | None:
        return self._counted("prompt", "silence") or self._say("still_there")

    # For the person

    def begin_relay(self) -> None:
        self.withdraw()
        self._say("relay_begins")

    def pass_on(self) -> None:
        """A person's own yes is recorded like any other, and is under the server's limits."""
        self.withdraw()
        (spoken, original, agrees), ruling = self.words, self._on_the_table()
        if agrees and ruling.offers:
            ruling = ruling._replace(verdict="allow", reasons=("You agreed in your own words.",))
            offer = self._clerk.offer(ruling, self._deal.mandate, self._turn)
            if offer.status != "agreed":
                self._clerk.move(offer.id, "cancelled")
                self._voice.blocks(original, list(offer.verdict.reasons))
                return
            self._agree(offer.id, ruling)
        self.purpose.stated = True
        self._voice.add_checked(spoken, original, relayed=True)

    def note_message(self) -> None:
        self._story.message = f"{self._story.message} {self.heard.text}".strip()

    def read_back(self, key: str, ruling: Ruling) -> bool:
        terms = wording.terms(ruling.offers, self._deal.mandate.currency)
        return self._voice.say(phrase(key, terms=terms), agreed=ruling.offers)

    @property
    def is_confirmed(self) -> bool:
        return self.result not in ("", "callback")

    @property
    def is_offer_open(self) -> bool:
        offers = self.ruling.offers or self.dropped.offers or self._deal.standing
        return bool(offers) or "asks_confirm" in self.heard.acts

    @property
    def _checking(self) -> bool:
        """Whether the line in hand answers "has it been completed?"."""
        return self._checked_at == self.lines_heard - 1

    def _on_the_table(self) -> Ruling:
        """What the other side would take a yes to agree to."""
        if self.ruling.offers or self.dropped.offers:
            return self.ruling if self.ruling.offers else self.dropped
        is_asked = self._deal.standing and "asks_confirm" in self.heard.acts
        return self._deal.go_ahead(self.heard) if is_asked else NOTHING

    def _check(self) -> str | None:
        self._checked_at = self.lines_heard
        goal = phrase(f"option.{self._deal.mandate.goal}")
        self._voice.say(phrase("ask_status", goal=goal))
        return None

    @property
    def _turn(self) -> int:
        return len(self._story.transcript) - 1

    def _accept(self, id: str, ruling: Ruling) -> str | None:
        if not self.read_back("accept", ruling):
            self._clerk.move(id, "cancelled")
            return "unspeakable"
        self._agree(id, ruling)
        if not costs(self._story.agreed):
            self._say("no_charge")
        if self.heard.acts & REPORTS:
            self.note_confirmation()
        return None

    def _agree(self, id: str, ruling: Ruling) -> None:
        self._deal.agree(ruling)
        self.accepting.append((id, ruling))
        self.ruling = self.dropped = NOTHING

    def _decline(self, ruling: Ruling) -> str | None:
        self._deal.refuse(ruling)
        pairs = zip(ruling.offers, ruling.verdicts, strict=True)
        refused = [offer for offer, verdict in pairs if verdict.outcome != "allow"]
        self._refuse(refused or ruling.offers)
        if "done" in self.heard.acts:
            self.note_confirmation()
        if self.result:
            self.disputed = True
            return self._counted("same", "no_deal", ruling.offers) or self._say("object")
        if self._counted("decline", "no_deal") or self._counted("same", "no_deal", ruling.offers):
            return "no_deal"
        self.purpose.say()
        return self._say("without_charge") if costs(refused) else None

    def _refuse(self, offers: Iterable[Offer]) -> None:
        terms = wording.terms(offers, self._deal.mandate.currency)
        self._voice.say(phrase("decline", terms=terms), phrase("decline_plain"))
        self._has_refused = True

    def _give(self, facts: Iterable[str]) -> None:
        for fact in facts:
            self._voice.say(phrase(f"fact.{fact}", value=self._brief.facts[fact]))

    def _withhold(self, wanted: tuple[str, ...]) -> str | None:
        self._tries["withheld", wanted] += 1
        return self._counted("withhold", "unverified", wanted) or self._say("cannot_share")

    def _ask(self, decision: Operation, ruling: Ruling | None, wanted: tuple[str, ...] = ()) -> str:
        self.question = Question(decision.id, ruling, wanted)
        return "asked"

    def _answered(self) -> Question:
        question, self.question = self.question, None
        if question is None:
            raise RuntimeError("no decision is open")
        return question

    def _say(self, key: str) -> str | None:
        self._voice.say(phrase(key))
        return None

    def _counted(self, what: str, cue: str, about: object = None) -> str | None:
        """Count one more try, and return `cue` if that is too many."""
        self._tries[what, about] += 1
        return cue if self._tries[what, about] > TRIES_MAX[what] else None
