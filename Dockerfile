FROM python:3.11-slim AS build
WORKDIR /source
# The base's pip installs into an environment that has no pip of its own.
ENV PIP_PYTHON=/opt/venv/bin/python PIP_NO_CACHE_DIR=1 PYTHONDONTWRITEBYTECODE=1
COPY requirements.lock requirements-osdp.lock requirements-train.lock ./
RUN python -m venv --without-pip /opt/venv \
    && pip install --no-compile --require-hashes --only-binary :all: \
        -r requirements.lock -r requirements-osdp.lock
COPY . .

# "sface" downloads LFW and two outside networks, and fits and serves that bundle.
# The libraries for fitting it go to /tmp/train, which the image leaves behind.
ARG BUNDLE=default
# "true" adds the `train` extra.
ARG TRAINING=false
RUN pip install --no-compile --no-deps . \
    && if [ "$TRAINING" = true ]; then \
        pip install --no-compile --require-hashes --only-binary :all: -r requirements-train.lock; \
    fi \
    && if [ "$BUNDLE" = sface ]; then \
        pip install --no-compile --require-hashes --only-binary :all: -r requirements-train.lock \
            --target /tmp/train \
        && /opt/venv/bin/gaussianface download-lfw lfw \
        && PYTHONPATH=/tmp/train /opt/venv/bin/gaussianface train sface --target lfw --cache cache \
            --out /opt/venv/lib/python3.11/site-packages/gaussianface/model_store/sface; \
    fi \
    && /opt/venv/bin/python tools/trim_environment.py --training "$TRAINING" \
    && /opt/venv/bin/gaussianface verify --model "$BUNDLE" samples/one.jpg samples/two.jpg

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home --no-log-init gaussianface \
    && install -d -m 700 -o gaussianface /data
COPY --from=build /opt/venv /opt/venv
ARG BUNDLE=default
ENV PATH=/opt/venv/bin:$PATH \
    GAUSSIANFACE_HOST=0.0.0.0 \
    GAUSSIANFACE_PORT=8000 \
    GAUSSIANFACE_DATA_DIR=/data \
    GAUSSIANFACE_CACHE_DIR=/data/cache \
    GAUSSIANFACE_MODEL=${BUNDLE}
USER 10001
VOLUME /data
EXPOSE 8000
# A certificate is not for the address 127.0.0.1, so this does not check it.
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client as h, os, ssl; to = '127.0.0.1', int(os.environ['GAUSSIANFACE_PORT']); c = h.HTTPSConnection(*to, timeout=3, context=ssl._create_unverified_context()) if os.getenv('GAUSSIANFACE_TLS_KEY') else h.HTTPConnection(*to, timeout=3); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["gaussianface"]
CMD ["serve"]
