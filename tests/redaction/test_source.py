import pytest

from crosscause.redaction import mask_source
from crosscause.redaction.source import is_key_file

KEY = "k8Jq2Zr7Lm0Xw4Tb9Yc1"


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("a.py", 'DATABASES = {"default": {"PASSWORD": "«summertime»", "USER": "shop"}}'),
        ("a.py", 'DB_PASSWORD = "«hunter2!»"\nPORT = 5432'),
        ("a.py", 'password: str = "«hunter2»"'),
        ("a.py", 'SECRET_KEY = "«django-insecure-k(3$x9@1b)w7z»"'),
        ("a.py", 'os.environ.get("DB_PASSWORD", "«hunter2»")'),
        ("a.py", 'connect("postgres://app:«hunter2»@db/shop")'),
        ("a.py", f'KEY = """-----BEGIN PRIVATE KEY-----\n«{KEY * 2}»\n«{KEY}»\n-----END PRIVATE KEY-----"""'),
        ("a.py", f"# old: api_key=«{KEY}»"),
        ("a.ts", "const secret = process.env.JWT_SECRET || '«dev-s3cret»';"),
        ("a.ts", f"const apiKey: string = `«{KEY}»`;"),
        ("a.spec.ts", "await page.getByLabel('Password').fill('«tiger»');"),
        ("a.spec.ts", "await page.fill('#password', '«tiger»');"),
        ("a.go", 'const (\n\tpassword   = "«hunter2»"\n\tuser       = "shop"\n)'),
        ("A.java", 'static final String PASSWORD = "«open-sesame»";'),
        ("wp-config.php", "define( 'DB_PASSWORD', '«hunter2»' );\ndefine( 'DB_USER', 'shop' );"),
        ("wp-config.php", f"define('NONCE_SALT',   '«{KEY} |);{{x»');\ndefine('CACHE_KEY', 'user_list');"),
        ("config.inc.php", f"$config['des_key'] = '«{KEY}»';\n$config['db_password'] = '«hunter2»';"),
        ("Dockerfile", "ENV DB_PASSWORD=«hunter2»\nENV API_TOKEN «abc123def»"),
        ("deploy.sh", f"export API_TOKEN=«{KEY}»"),
        ("compose.yaml", "db:\n  POSTGRES_PASSWORD: «tiger»\n  image: postgres"),
        ("app.properties", "db.password = «summertime»"),
    ],
)
def test_a_secret_in_source_is_masked_and_nothing_moves(name, marked):
    parts = marked.replace("»", "«").split("«")
    masked = mask_source("".join(parts), name)
    assert list(map(len, masked.split("\n"))) == list(map(len, "".join(parts).split("\n")))
    assert all(part not in masked if place % 2 else part in masked for place, part in enumerate(parts))


@pytest.mark.parametrize(
    "code",
    [
        "login(password=password, token=settings.api_token_v2, secret=read_secret(name2))",
        'PASSWORD = "password"; TOKEN_HEADER = "X-Auth-Token"; API_KEY = "SHOP_API_KEY"',
        'password = os.environ["DB_PASSWORD"]; token = "identifier"; auth_token = "auth.token"',
        'url = f"postgres://{user}:{password}@db"; header = {"Authorization": f"Bearer {token}"}',
        'errors = {"password": "is too short"}; labels = {"password": "Your password"}',
        'labels = {"forgotPassword": "¿Olvidaste tu contraseña?"}',
        '__all__ = ["InvalidToken", "WebSocketUpgradeError"]  # Do not pass "self", a token or `Settings.grant_type`',
        'if password == "": fetch(url, {credentials: "include"})',
    ],
)
def test_code_that_only_handles_secrets_is_left_alone(code):
    assert mask_source(code, "a.py") == code


def test_key_files_are_told_from_code():
    names = [".env", "a/.env.local", ".envrc", ".dev.vars", "env.production", "tls.key", "env.ts", "environment.yml"]
    assert [name for name in names if not is_key_file(name)] == ["env.ts", "environment.yml"]
