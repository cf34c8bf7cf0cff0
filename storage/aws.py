"""A boto3 client whose failures are `OSError`s in plain words. boto3 is imported only here."""

from typing import Any

CONNECTIONS_MAX = 50


class AwsError(OSError):
    def __init__(self, words: str, code: str = "") -> None:
        super().__init__(words)
        self.strerror, self.code = words, code

    def __str__(self) -> str:
        return str(self.strerror)


class Service:
    """`service("put_item", ...)` makes one call. boto3 finds the credentials and the endpoint."""

    def __init__(self, name: str, region: str | None) -> None:
        try:
            import boto3
            from botocore import config, exceptions
        except ImportError:
            raise AwsError("AWS needs boto3: run `pip install boto3`") from None
        self._name, self._errors = name, exceptions
        options = config.Config(
            connect_timeout=3,
            read_timeout=10,
            retries={"mode": "standard", "total_max_attempts": 4},
            max_pool_connections=CONNECTIONS_MAX,
        )
        try:
            self.client = boto3.Session().client(name, region_name=region, config=options)
        except exceptions.BotoCoreError as error:
            raise AwsError(f"{name}: {error}") from None

    def __call__(self, operation: str, **parameters: Any) -> dict[str, Any]:
        try:
            reply: dict[str, Any] = getattr(self.client, operation)(**parameters)
            if "Body" in reply:
                reply["Body"] = reply["Body"].read()
        except self._errors.ClientError as error:
            raise AwsError(f"{self._name}: {error}", error.response["Error"].get("Code")) from None
        except self._errors.BotoCoreError as error:
            raise AwsError(f"{self._name}: {error}") from None
        return reply
