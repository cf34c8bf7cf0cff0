"""Signs requests to AWS. boto3 finds the credentials and does SigV4; it is imported at first use.

Requests themselves go out through `wire.fetch` and `wire.websocket`, so none is ever repeated.
"""

import threading
from collections.abc import Mapping
from typing import Any, Protocol

from wire.fetch import NotSent


class NotSigned(NotSent):
    """boto3 or the credentials are missing. The message says which, and what to do."""


class Signer(Protocol):
    def headers(
        self, service: str, method: str, url: str, headers: Mapping[str, str], body: bytes = b""
    ) -> dict[str, str]:
        """`headers`, with those that sign the request. `url` is percent-encoded, as it is sent."""

    def presign(self, service: str, url: str, seconds: int = 300) -> str:
        """A URL for one GET. It is a credential, so it belongs in no log."""


class BotoSigner:
    def __init__(self, region: str) -> None:
        self._region = region
        self._lock = threading.Lock()  # a boto3 session is not safe to share between threads
        self._credentials: Any = None

    def headers(
        self, service: str, method: str, url: str, headers: Mapping[str, str], body: bytes = b""
    ) -> dict[str, str]:
        keys = self._keys()
        from botocore import auth, awsrequest

        request = awsrequest.AWSRequest(method, url, dict(headers), body)
        kind = auth.S3SigV4Auth if service == "s3" else auth.SigV4Auth
        kind(keys, service, self._region).add_auth(request)
        return dict(request.headers.items())

    def presign(self, service: str, url: str, seconds: int = 300) -> str:
        keys = self._keys()
        from botocore import auth, awsrequest

        request = awsrequest.AWSRequest("GET", url)
        auth.SigV4QueryAuth(keys, service, self._region, seconds).add_auth(request)
        return str(request.url)

    def _keys(self) -> Any:
        """The keys of this moment: boto3 renews those of a role before they expire."""
        try:
            import boto3
            from botocore.exceptions import BotoCoreError, ClientError
        except ImportError:
            raise NotSigned("AWS needs boto3: run `pip install boto3`") from None
        try:
            with self._lock:
                if self._credentials is None:
                    self._credentials = boto3.Session().get_credentials()
            if self._credentials is None:
                raise NotSigned(
                    "no AWS credentials were found: set AWS_ACCESS_KEY_ID and "
                    "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or run with a role"
                )
            return self._credentials.get_frozen_credentials()
        except (BotoCoreError, ClientError) as error:
            raise NotSigned(f"the AWS credentials cannot be read: {error}") from error
