"""`server.py check` for the phone: it only reads, places no call and sends no audio."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial

from calls.phone import eventstream, transcribe
from calls.phone.exchange import INCOMING_PATH
from calls.phone.options import Account, PhoneOptions, read_account
from calls.phone.polly import Polly
from calls.phone.twilio import Twilio
from gate.desk import Config, Finding
from protocol.schema import Invalid
from wire import aws, websocket
from wire.fetch import fetch

Result = tuple[bool, str]
REPLY_SECONDS_MAX = 5


def findings(config: Config) -> Iterator[Finding]:
    try:
        account = read_account(config)
    except Invalid as error:
        yield Finding("Twilio", False, str(error))
        return
    options = account.options
    trials: dict[str, Callable[[], Result]] = {"Twilio": partial(_twilio, account)}
    if account.public_url:
        trials["Public URL"] = partial(_public_url, account.public_url)
    if options.line == "media":
        signer = aws.BotoSigner(options.region)
        trials["Amazon Polly"] = partial(_polly, options, signer)
        trials["Amazon Transcribe"] = partial(_transcribe, options, signer)
    for service, trial in trials.items():
        try:
            yield Finding(service, *trial())
        except (OSError, ValueError) as error:
            yield Finding(service, False, f"{error}.")


def _twilio(account: Account) -> Result:
    twilio = Twilio(account)
    details = twilio.account()
    if details.get("status") != "active":
        return False, f"The account is {details.get('status') or 'not active'}."
    owned, incoming = twilio.own_numbers(), account.public_url + INCOMING_PATH
    if not owned and not twilio.verified_numbers():
        return False, "The keys work, but calls.phone.number is not one of this account's numbers."
    words = "The keys work, and the number can make calls."
    if details.get("type") == "Trial":
        words += " A trial account calls only the numbers that you have verified."
    if not owned or owned[0].get("voice_url") != incoming:
        words += f" To receive calls too, set a Twilio number's voice webhook to {incoming}."
    return True, words


def _public_url(url: str) -> Result:
    """A proxy answers whether or not Remit runs, which proves the name and the certificate."""
    status = fetch("POST", url + INCOMING_PATH, seconds=REPLY_SECONDS_MAX).status
    if status == 403:
        return True, "It answers, and refuses a request that Twilio has not signed."
    if status in (502, 503, 504):
        return True, f"A proxy answers HTTP {status}. Check again once Remit is running."
    return False, f"It answers HTTP {status}, so Twilio's requests would not reach the phone line."


def _polly(options: PhoneOptions, signer: aws.Signer) -> Result:
    missing = {voice.name for voice in options.voices.values()} - Polly(options, signer).voices()
    if missing:
        return False, f"{options.region} has no neural voice named {', '.join(sorted(missing))}."
    return True, "The credentials work, and every voice is there."


def _transcribe(options: PhoneOptions, signer: aws.Signer) -> Result:
    """Bad credentials can show only after the upgrade, so an empty stream is read to its end."""
    url = transcribe.stream_url(options, signer, options.voices[options.language])
    with contextlib.ExitStack() as stack:
        socket = websocket.connect(url, REPLY_SECONDS_MAX, REPLY_SECONDS_MAX)
        stack.callback(socket.release)
        socket.send(eventstream.encode(transcribe.AUDIO, b""))
        list(transcribe.transcripts(socket))
    return True, "A stream opens with these credentials and languages."
