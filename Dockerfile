# "sface" downloads LFW and two outside networks, and fits and serves that bundle.
ARG BUNDLE=default

FROM python:3.11-slim AS with-default
WORKDIR /source
COPY requirements.lock .
RUN python -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --require-hashes --only-binary :all: -r requirements.lock
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY model_store model_store
COPY samples samples
RUN /opt/venv/bin/pip install --no-cache-dir --no-deps .

FROM with-default AS with-sface
RUN /opt/venv/bin/gaussianface download-lfw lfw \
    && /opt/venv/bin/gaussianface train sface --target lfw --cache cache \
        --out /opt/venv/lib/python3.11/site-packages/gaussianface/model_store/sface

FROM with-${BUNDLE} AS installed

FROM python:3.11-slim
ARG BUNDLE
RUN useradd --uid 10001 --no-create-home gaussianface && install -d -m 700 -o gaussianface /data
COPY --from=installed /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH \
    GAUSSIANFACE_HOST=0.0.0.0 \
    GAUSSIANFACE_PORT=8000 \
    GAUSSIANFACE_DATA_DIR=/data \
    GAUSSIANFACE_CACHE_DIR=/data/cache \
    GAUSSIANFACE_MODEL=${BUNDLE}
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['GAUSSIANFACE_PORT']), timeout=3); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["gaussianface"]
CMD ["serve"]
