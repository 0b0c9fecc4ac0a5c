"""Well-known tools by the job they do, so that two names can be told to be rivals, or the same thing."""

# Names after a `/` are other spellings. A project has one of each of these at a time.
_SOLE = {
    "js packages": "npm pnpm yarn bun",
    "python packages": "pip poetry uv pipenv pdm conda",
    "js tests": "jest vitest mocha jasmine",
    "python tests": "pytest unittest",
    "browser tests": "playwright cypress selenium puppeteer",
    "bundler": "webpack vite rollup esbuild parcel turbopack",
    "js lint": "eslint biome oxlint",
    "python lint": "flake8 ruff pylint",
    "python types": "mypy pyright",
    "frontend": "react/reactjs vue/vuejs svelte angular preact",
    "python web": "django flask fastapi",
    "ci": "jenkins circleci travis buildkite github-actions gitlab-ci",
    "containers": "docker podman",
    "indentation": "tabs spaces",
    "infrastructure": "terraform pulumi cloudformation opentofu",
    "jvm build": "maven gradle",
}
# A project may well have several of these, each for its own matter.
_SEVERAL = {
    "store": "postgresql/postgres/pg mysql mariadb sqlite/sqlite3 mongodb/mongo dynamodb/dynamo cassandra redis "
    "valkey memcached cockroachdb/cockroach clickhouse duckdb elasticsearch opensearch firestore s3 gcs minio "
    "bigquery snowflake kafka rabbitmq/rabbit sqs nats",
    "host": "aws gcp azure heroku vercel netlify cloudflare fly.io kubernetes/k8s ecs hetzner digitalocean",
    "proxy": "nginx caddy traefik haproxy apache envoy",
    "language": "python typescript javascript rust golang java kotlin ruby php elixir",
    "api": "rest graphql grpc trpc soap",
    "format": "json yaml/yml toml xml protobuf csv parquet msgpack",
    "http client": "requests httpx aiohttp axios fetch",
    "orm": "prisma drizzle typeorm sequelize sqlalchemy",
    "payments": "stripe paypal adyen braintree",
    "mail": "sendgrid mailgun postmark ses",
    "sign-in": "jwt/jwts oauth/oauth2 saml auth0 keycloak cookies",
    "password hash": "bcrypt argon2/argon2id scrypt pbkdf2",
    "jobs": "celery dramatiq rq sidekiq",
    "styles": "tailwind/tailwindcss bootstrap sass/scss",
}
# In running text these are more often plain words.
EVERYDAY = frozenset("rest requests fetch tabs spaces cookies parcel bootstrap rabbit react".split())

_SPELLINGS = {job: [name.split("/") for name in names.split()] for job, names in (_SOLE | _SEVERAL).items()}
NAMES = {spelling: tool[0] for tools in _SPELLINGS.values() for tool in tools for spelling in tool}
JOBS = {tool[0]: job for job, tools in _SPELLINGS.items() for tool in tools}
SOLE_JOBS = frozenset(_SOLE)
