"""A shelf in an S3 bucket. S3 encrypts new objects, and a read after a write sees that write."""

from collections.abc import Iterator

from storage.aws import AwsError, Service


class BucketShelf:
    def __init__(self, s3: Service, bucket: str, prefix: str) -> None:
        self._s3, self._bucket, self._prefix = s3, bucket, prefix

    def write(self, name: str, content: bytes) -> None:
        self._s3("put_object", Bucket=self._bucket, Key=self._prefix + name, Body=content)

    def read(self, name: str) -> bytes | None:
        try:
            return bytes(
                self._s3("get_object", Bucket=self._bucket, Key=self._prefix + name)["Body"]
            )
        except AwsError as error:
            if error.code == "NoSuchKey":
                return None
            raise

    def delete(self, name: str) -> None:
        self._s3("delete_object", Bucket=self._bucket, Key=self._prefix + name)

    def names(self) -> Iterator[str]:
        after: dict[str, str] = {}
        while True:
            page = self._s3("list_objects_v2", Bucket=self._bucket, Prefix=self._prefix, **after)
            yield from (each["Key"].removeprefix(self._prefix) for each in page.get("Contents", ()))
            if not page["IsTruncated"]:
                return
            after = {"ContinuationToken": page["NextContinuationToken"]}
