import base64
import json

import pytest

from crosscause.cases.recording import Recording
from crosscause.cases.records import LogEntry
from crosscause.ingest.options import ImportOptions
from crosscause.redaction.redactor import Redactor

TOKEN, OTHER = "k8Jq2Zr7Lm0Xw4Tb9Yc1", "p3Vn5Hd6Gs8Fa2Ue7Ro4"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.c2lnbmF0dXJlLXNpZ25hdHVyZQ"
BASIC = base64.b64encode(b"ann:hunter22").decode()


@pytest.fixture(scope="module")
def masked():
    return Redactor(public_cookies=["theme*"], secret_names=["X-Tenant-Proof"]).text


# Each secret stands between « and ».
MARKED = [
    f"GET /cart?page=2&access_token=«{TOKEN}»&sku=A-1",
    f"/callback?state=1&code=«{TOKEN}»",
    f"/maps?key=«{TOKEN}»#top",
    f"/file?X-Amz-Signature=«{TOKEN}»&X-Amz-Date=20260101",
    f"/login?next=%2Fa%3Ftoken%3D«{TOKEN}»%26b%3D1",
    f"/shop;jsessionid=«{TOKEN}»?a=1",
    "user=ann&password=«swordfish»&remember=1",
    "user[password]=«swordfish»",
    "user%5Bpassword%5D=«swordfish»&a=1",
    '{"user": "ann", "password": "«correct horse battery»", "n": 1}',
    '{"password": "«tigers do not purr»"}',
    f'{{"auth": "Bearer «{TOKEN}»"}}',
    '{"passwordConfirmation":"«pa,s}s»"}',
    '{"password":«123456»,"n":1}',
    f'{{"refreshToken":"«{TOKEN}»","token_type":"Bearer","expires_in":3600}}',
    f'{{"headers":{{"authorization":["Bearer «{TOKEN}»"]}}}}',
    f'{{"name": "api_key", "value": "«{TOKEN}»"}}',
    f'{{"body":"{{\\"secret\\":\\"«{TOKEN}»\\",\\"n\\":1}}"}}',
    f'cut short: {{"token":"«{TOKEN}»',
    "{'password': '«hunter2»', 'user': 'ann'}",
    "{ user: 'ann', password: '«hunter2»' }",
    '{"password"=>"«hunter2»"}',
    "Login(user=ann, password=«hunter2»)",
    "login failed for ann, password: «swordfish»",
    "Server=db;User Id=app;Password=«hunter2»;Timeout=3",
    "DB_PASS=«hunter2» PWD=/srv/app",
    "psql --password «hunter2» --host db",
    f"deploy --token «{TOKEN}»",
    "connecting to postgres://app:«hunter2»@db:5432/shop",
    "redis://:«hunter2»@cache",
    f"Authorization: Bearer «{TOKEN}» rejected",
    f"curl -H 'X-Api-Key: «{TOKEN}»' http://a",
    f"sent Basic «{BASIC}» upstream",
    f"bad bearer «{TOKEN}».",
    f"could not verify «{JWT}» at all",
    "key «sk_" + "live_51HxYzAbCdEfGh1234» was refused",
    f"«sk-{TOKEN}{OTHER}» was refused, unlike task-{OTHER}{TOKEN}",
    f"mailing with '«SG.{TOKEN}ab.{OTHER}{TOKEN}abc»'",
    f"PARTNER_KEY=«{TOKEN}» CACHE_KEY={OTHER} MODE_KEY=user-service-v2-blue",
    "CREATE USER app IDENTIFIED BY '«hunter2»';",
    f"map[Accept:[*/*] X-Api-Key:[«{TOKEN}»]]",
    f"map[Authorization:[Token «{TOKEN}»]]",
    f"map[Cookie:[theme=dark; who=«{TOKEN}»] Host:[a]]",
    "{user=[ann], password=[«swordfish»]}",
    f"[(b'host', b'a'), (b'x-api-key', b'«{TOKEN}»')]",
    f"[('cookie', 'who=«{TOKEN}»')]",
    f'["Host", "a", "Authorization", "Token «{TOKEN}»"]',
    '{"password": {"value": "«swordfish»", "valid": true}}',
    "curl -s -u ann:«swordfish» http://a",
    "curl --user 'ann:«swordfish»' http://a",
    f"/?x-vercel-protection-bypass=«{TOKEN}»",
    f"X-Tenant-Proof: «{TOKEN}»",
    "Cookie: lang=de; x_tenant_proof=«blue»",
    f"Cookie: sid=«{TOKEN}»; theme=dark",
    f"Set-Cookie: sid=«{TOKEN}»; Expires=Wed, 21 Oct 2026 07:28:00 GMT; Path=/; HttpOnly",
    f"<auth><ns:password>«{TOKEN}»</ns:password></auth>",
    '<input class="a" value="«hunter2»" type="password">',
    f'<input type="hidden" name="_csrf" value="«{TOKEN}»">',
    f'<meta name="csrf-token" content="«{TOKEN}»">',
    '- textbox "Your password" [ref=e5]: «two words»\n- button "Go"',
    '- textbox "Card number": «4111 1111 1111 1112»',
    'Content-Disposition: form-data; name="password"\r\n\r\n«hunter2»\r\n--x',
    "charging «4242424242424242» for 19.99",
    "«4242424242424242»",
    "charging «4242 4242 4242 4242».",
    "amex «3782-822463-10005» declined",
    "<td>«5555555555554444»</td>",
    '{"creditCardNumber":"«4432-8015-6152-0455»","price":1999}',
    '{"creditCardCvv":«672»,"quantity":672}',
    "ünïcödé → password=«hunter2» ✓",
    f"-----BEGIN PRIVATE KEY-----\n«{TOKEN * 3}»\n-----END PRIVATE KEY-----",
    f'{{"tokens": ["«{TOKEN}»", "«{OTHER}»"], "max_tokens": 100}}',
    f'{{"token": ["«{TOKEN}»", "«{OTHER}»"]}}',
    f'{{"api_keys": {{"stripe": "«{TOKEN}»", "owner": "ann-1234567", "spare": ["«{OTHER}»"]}}}}',
    f'{{"tokens": [{{"id": "row-12345678", "at": "2026-01-01T12:00:00Z", "pin": "«1234»", "value": "«{TOKEN}»"}}]}}',
    f'{{"body": "{{\\"secrets\\": [\\"«{TOKEN}»\\", \\"«{OTHER}»\\"]}}"}}',
    '{"passwords": ["«hunter2»", "«correct horse»"]}',
    "{ passwords: { ann: '«swordfish»' }, user: 'ann' }",
    f"{{apiKeys=[«{TOKEN}», «{OTHER}»], page=A1234567}}",
    f"secrets: [\n  '«{TOKEN}»',\n  '«{OTHER}»'\n]",
    f"tokens=«{TOKEN}»,«{OTHER}» user=ann12345",
    f"API_KEYS: «{TOKEN}», request_id=r1234567",
    f'{{"cookies": [{{"name": "who", "value": "«{TOKEN}»", "domain": "shop1.test"}}]}}',
    f"Sec-WebSocket-Protocol: graphql-transport-ws, «{TOKEN}», v12.stomp",
    '{"sec-websocket-protocol": "access_token, «ab12-cd34»"}',
    "{\\x22password\\x22:\\x22«swordfish»\\x22}",
    "{\\u0022password\\u0022:\\u0022«swordfish»\\u0022}",
    "{&#34;password&#34;:&#34;«swordfish»&#34;}",
    f"invalid token «{TOKEN}».",
    f"Incorrect API key provided: «{TOKEN}»",
    "CREATE USER app WITH PASSWORD '«swordfish»'",
    f"https://«{TOKEN}»@git.test/shop.git",
    "app:«swordfish»@tcp(db:3306)/shop",
    f"POST https://hooks.slack.com/services/T01/B02/«{TOKEN}»",
    f"/callback#code=«{TOKEN}»",
    f"code=«{TOKEN}»&grant_type=authorization_code",
    f"/callback?a=1\\u0026code=«{TOKEN}»",
    '<s:Password Type="text"><![CDATA[«swordfish»]]></s:Password>',
    "- name: DB_PASSWORD\n  value: «swordfish»",
    f"curl -b 'who=«{TOKEN}»; lang=dutch' http://a",
    "running: mysql -uroot -p«hunter2» shop",
    "mysqldump -h db -p'«two words»' shop",
    "redis-cli -h cache -a «hunter2» ping",
    "docker login -u ci -p «hunter2» registry",
    "sshpass -p «hunter2» ssh a",
    'waiting for getByLabel("Password")\n  - fill("«plum-Tree-88»")',
    'waiting for locator("#pw")\n  - locator resolved to <input type="password"/>\n  - fill("«tiger»")',
    "sqlcmd -S db -U sa -P «hunter2»",
    '1700000000.1 [0 10.0.0.1:5000] "AUTH" "default" "«hunter2»"',
    "INSERT INTO users (id, at, password, name) VALUES (7, now(), '«hunter2»', 'ann')",
    "[SQL: SELECT 1 FROM users WHERE age > ? AND password = ?] [parameters: (18, '«hunter2»')]",
    "[SQL: INSERT INTO users (name, password) VALUES (?, ?)]\n[parameters: ('ann', '«hunter2»')]",
    "jdbc:oracle:thin:scott/«swordfish»@db:1521/shop",
    "postgres://app:«sword/fish»@db:5432/shop",
    "postgres://app:«sw@rd#fish»@db:5432/shop",
    f'Authorization: Digest username="ann", realm="shop", response="«{TOKEN}»"',
    '{"kennwort":"«tiger»","contraseña":"«zebra»","senha":"«llama»","mot_de_passe":"«otter»","n":1}',
    '{"пароль":"«tiger»","密码":"«zebra»","新しいパスワード":"«llama»"}',
    '{"\\u043f\\u0430\\u0440\\u043e\\u043b\\u044c":"«tiger»"}',
    "user=ann&contrase%C3%B1a=«tiger»",
    '- textbox "Пароль": «tiger»',
    f"open https://shop.test/reset-password/«{TOKEN}» now",
    f"GET /accounts/reset/MQ/«c3x9ab-{TOKEN}»/ 302",
    f"GET /email/verify/«{TOKEN}»?lang=de",
    "GET /invite/«3f2b8c1e-5a6d-4e7f-9a0b-1c2d3e4f5a6b»",
    '<input type="hidden" name="guard" value="«a81f7c20be»">',
    f"<input value=«{TOKEN}» name=__sx type=hidden>",
    f"Cookie: back=https%3A%2F%2Fshop.test%2Fgo%3Ft%3D«{TOKEN}»",
    "Cookie: gate_pass=«letmein»; s=«8f3ka92m»",
    "at pay (/home/«ann»/shop/pay.js:4:2)",
    "at C:\\Users\\«ann»\\shop\\pay.spec.ts:4:2",
]


@pytest.mark.parametrize("marked", MARKED)
def test_only_the_secret_changes_and_keeps_its_length(masked, marked):
    parts = marked.replace("»", "«").split("«")
    rest = masked("".join(parts))
    for place, part in enumerate(parts):
        stored, rest = rest[: len(part)], rest[len(part) :]
        if place % 2:
            assert sum(a == b for a, b in zip(stored, part, strict=True) if b.isalnum()) <= 2 and stored != part
        else:
            assert stored == part
    assert not rest


@pytest.mark.parametrize(
    "text",
    [
        "Authorization: Bearer undefined",
        "Payment request failed. Invalid token. level=gold",
        "Invalid token: expired",
        "SyntaxError: Unexpected token '<', \"<!DOCTYPE \"... is not valid JSON",
        "Unexpected token: punc",
        "authorization: denied for user 7",
        "auth: connection refused",
        "dial tcp auth:8080: connection refused",
        "GET http://auth:8080/token 500",
        "Basic validation failed",
        '{"auth": "auth-service", "session": "checkout flow 2", "signature": "void run()"}',
        "Bearer token missing",
        '{"password": "must be at least 8 characters"}',
        '{"token": null, "secret": "", "input_tokens": 1234, "token_type": "Bearer"}',
        '{"token_url": "https://id.test/token", "nextPageToken": "Cg0KC2Fi12345"}',
        "    token = issue(user.id)",
        "order_id=4242424242424242 total=4242424242.424242",
        '{"orderNumber": "4242424242424242"}',
        "took 1790000000000 ms, id 1790000000000123",
        "4242424242424243 is no card",
        "00-4bf92f3577b34da6a3ce929d0e0e4736-4242424242424242-01",
        "/products?key=colour&code=SUMMER10&sku=CL-01-GR",
        "bypass=1 compass: north author=ann keyboard=on",
        "ann@shop.test uses @scope/package at http://shop.test:8080/@ann",
        '<input type="submit" name="password" value="Reset">',
        '<label>Password: <input type="password"></label>',
        "GET /home/feed/app.js 200",
        "Cookie: theme=dark",
        '{"required": ["password", "address1"], "allow": ["Authorization", "Content-Type", "Cookie", "Accept"]}',
        "password: [object Object] password=[FILTERED] token=[expired] auth: [user1, admin2]",
        '{"services": ["auth", "user-management-service-v2"]}',
        '{"max_tokens": 100, "usage": {"tokens": {"input": 123456, "model": "model-4-2026"}}, "passwords": 12}',
        'max_tokens=4096 tokens: 1,200,000 passwords=3 {"tokens": ["the", "unexpected"], "passwords": "do not match"}',
        '{"password": ["is too short", "needs a digit"], "token": {"type": "object", "issued": "2026-01-01T12:00Z"}}',
        "Sec-WebSocket-Protocol: graphql-transport-ws, v4.channel.k8s.io, mqttv3.1",
        "token bucket-limiter-v2 is empty, code=E_UPSTREAM_503_TIMEOUT",
        "docker run -u 1000:1000 shop",
        '{"card": "visa", "pin": "map"}',
        '{"password":"Password","forgotPassword":"Forgot your password?","credentials":"Credentials"}',
        '{"password":"Пароль","apiKey":"Rotate it now","resetPassword":"Passwort zurücksetzen"}',
        '{"set":"Set the encryption key","resetTheEncryptionKey":"Reset it"}',
        '{"tokens":[],"secret":{},"password":[ ],"credentials":[[]],"n":[]}',
        "Cookie: authjs.callback-url=http%3A%2F%2Flocalhost%3A3000; login_next=/account/orders; logged_in=yes",
        "Cookie: cart=CL-01-GR_1|AU-02_2; currency=USD; lang=de-CH; tz=Europe%2FBerlin; seen=1790000000",
        "GET /orders/confirm/3f2b8c1e-5a6d-4e7f-9a0b-1c2d3e4f5a6b /reset-password/confirmation-page",
        '<input type="hidden" name="order_id" value="a81f7c20be12"><input type="hidden" name="step" value="shipping2">',
        "mysql -h db -P 3306 -p shop; docker run -p 8080:80 mongo",
        "http://shop.test:8080/users/ann@shop.test",
        "INSERT INTO users (name, password) VALUES ($1, $2)",
        "export DB_PASSWORD=$DB_PASSWORD TOKEN=$(cat token)",
    ],
)
def test_what_only_resembles_a_secret_is_left_alone(masked, text):
    assert masked(text) == text


def test_the_quick_search_of_stored_lines_misses_nothing():
    texts = [marked.replace("«", "").replace("»", "") for marked in MARKED]
    options = ImportOptions(secret_names=["X-Tenant-Proof"])
    for text in texts:
        with Recording() as recording:
            recording.logs.extend([LogEntry(service="cart", message=text)])
            Redactor(options.secret_names, options.public_cookies).redact(recording)
            assert (
                [log.message for log in recording.logs]
                == [Redactor(options.secret_names, options.public_cookies).text(text)]
                != [text]
            )


def test_json_stays_json(masked):
    document = {"password": 'a"b\\c', "cvv": 123, "inner": json.dumps({"token": 'x1"y2z3'}), "card": 4242424242424242}
    result = json.loads(masked(json.dumps(document)))
    assert result.keys() == document.keys()
    assert all(result[key] != document[key] for key in document)
    assert "x1" not in json.loads(result["inner"])["token"]


def test_in_a_script_only_literals_are_masked(masked):
    script = f'e.token=t.token2,n={{password:r,credentials:"include"}};const apiKey="{TOKEN}"'
    result = masked(script, where="script")
    assert result.startswith(script.partition(TOKEN)[0]) and TOKEN not in result
