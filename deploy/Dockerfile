# From the project's root: docker build -f deploy/Dockerfile -t remit .
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/remit && /opt/remit/bin/pip install --no-cache-dir "/source[aws]"

FROM python:3.13-slim
COPY --from=build /opt/remit /opt/remit
COPY deploy/remit.toml /etc/remit.toml
RUN useradd --uid 10001 --no-create-home remit && install -d -o remit -m 700 /data
ENV PATH=/opt/remit/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
VOLUME /data
EXPOSE 8765
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8765/readyz', timeout=5)"]
CMD ["remit", "--data", "/data", "--config", "/etc/remit.toml"]
