"""Judges one stream of numbered messages, from one sender to one receiver, event by event.

- A confirmed message is delivered.
- A delivered message was sent.
- First deliveries are in order.
- A message comes again only if its confirm was in doubt, so that the sender sent it again, or if
  its ack was: it was not confirmed, it was recent, and a fault or a reconnect lay between.
"""

from dataclasses import dataclass

# Bounds that the clients keep to, in messages.
UNCONFIRMED = 20
UNACKNOWLEDGED = 20
UNDELIVERED = 100
# Once a receiver is this far past a message, its ack came before a publish that was confirmed by
# the same journal, and so is stored. The factor is for the confirms of a journal on the way.
REACH_OF_DOUBT = 2 * (UNCONFIRMED + UNACKNOWLEDGED + UNDELIVERED)


@dataclass
class Message:
    sends: int = 0
    is_confirmed: bool = False
    copies: int = 0  # that the deliveries so far must have been of
    stored_acks: int = 0
    calm: int | None = None  # in which it was last delivered
    newest_then: int = 0


class Checker:
    """Messages count from 0. The caller must not call from two threads at once."""

    def __init__(self, *, filters_resends: bool = False, flags_repeats: bool = False) -> None:
        self.violations: list[str] = []
        self.messages: list[Message] = []
        self.newest = -1  # of those delivered
        self.repeats = 0
        self._filters_resends = filters_resends
        self._flags_repeats = flags_repeats
        self._calm = 0  # numbers the stretches with neither a fault nor a reconnect
        self._is_in_fault = False

    def sent(self, number: int) -> None:
        if number == len(self.messages):
            self.messages.append(Message())
        self.messages[number].sends += 1

    def confirmed(self, number: int) -> None:
        self.messages[number].is_confirmed = True

    def ack_confirmed(self, number: int) -> None:
        self.messages[number].stored_acks += 1

    def reconnected(self) -> None:
        """The receiver has."""
        self._calm += 1

    def fault_began(self) -> None:
        self._calm += 1
        self._is_in_fault = True

    def fault_ended(self) -> None:
        self._is_in_fault = False

    def invented(self, what: str) -> None:
        self.violations.append(f"invented: {what} was delivered, but never sent")

    def delivered(self, number: int, is_flagged: bool = False) -> None:
        if number >= len(self.messages):
            self.invented(str(number))
            return
        message = self.messages[number]
        if message.copies > 0:
            self._judge_repeat(number, is_flagged)
        else:
            message.copies = 1
            if number < self.newest:
                self.violations.append(f"reordered: {number} first came after {self.newest}")
        self.newest = max(self.newest, number)
        message.newest_then = self.newest
        # Of several copies, any may have been the one that was delivered before a fault.
        if message.copies == 1:
            message.calm = None if self._is_in_fault else self._calm

    def undelivered(self) -> list[int]:
        return [n for n, each in enumerate(self.messages) if each.is_confirmed and not each.copies]

    def finish(self) -> None:
        """No more will be delivered."""
        if lost := self.undelivered():
            self.violations.append(f"lost: {len(lost)} that were confirmed, from {lost[0]} on")

    def _judge_repeat(self, number: int, is_flagged: bool) -> None:
        self.repeats += 1
        message = self.messages[number]
        stored = 1 if self._filters_resends else message.sends
        if message.stored_acks >= stored:
            objection = "its ack was confirmed"
        elif message.calm == self._calm:
            objection = "no fault and no reconnect lay between"
        elif self.newest - message.newest_then > REACH_OF_DOUBT:
            objection = f"{self.newest - message.newest_then} later ones had come since"
        elif self._flags_repeats and not is_flagged:
            objection = "it was not flagged as redelivered"
        else:
            return
        message.copies += 1
        if message.copies > stored:
            self.violations.append(f"repeated: {number} came again, though {objection}")
