"""Oscar: a Django shop on gunicorn, with PostgreSQL, Redis for sessions, and a mail server."""

import sys

from model import (
    NGINX,
    PROXY,
    RUNNER,
    App,
    Edit,
    Service,
    app_fault,
    harmless,
    regression,
    setup_fault,
    test_fault,
    wrong_test,
)

PYTHON = f"env PYTHONPATH=/srv/oscar:/srv/etc DJANGO_SETTINGS_MODULE=settings {sys.executable} -S"
POSTGRES = "/usr/lib/postgresql/15/bin"
SQL = f"{POSTGRES}/psql -q -h 127.0.0.1 -U postgres shop -c"
SETTINGS = "/srv/etc/settings.py"
SERVER = ("oscar", "shop.test", "gunicorn", "django")
PAGE = (*SERVER, "frontend", "browser")
DATABASE = ("postgres", "database", "5432")
REDIS = ("redis", "6379")

# fmt: off
INCIDENTS = (
    app_fault("dependency_down", "checkout", "The mail server is down, so sending the confirmation fails the order.",
              (*SERVER, "mail", "smtp"), ["connection refused", "connectionrefusederror"], also=["setup"],
              after="stop mail", at="confirmation"),
    app_fault("dependency_credentials", "review", "Redis now wants a password that the shop does not have.",
              SERVER + REDIS, ["authenticationerror"], also=["setup"],
              after="redis-cli config set requirepass rotated", at="Welcome back"),
    app_fault("slowness", "voucher", "A trigger makes each voucher update take longer than the statement timeout.",
              SERVER + DATABASE, ["statement timeout"], at="£22.05",
              after=f"""{SQL} "CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql
                  AS 'BEGIN PERFORM pg_sleep(20); RETURN NEW; END';
                  CREATE TRIGGER audit BEFORE UPDATE ON voucher_voucher FOR EACH ROW EXECUTE FUNCTION audit()" """,
              edit=Edit(SETTINGS, '"USER": "postgres"',
                        '"USER": "postgres", "OPTIONS": {"options": "-c statement_timeout=1500"}')),
    app_fault("session_expiry", "checkout", "Redis lost every session in the middle of the checkout.", SERVER + REDIS,
              ["please either sign in or enter your email address"], at="'Continue', exact",
              after="(seen 'GET /checkout/shipping-address/'; redis-cli flushall) &"),
    app_fault("proxy", "quantity", "nginx tells Django that plain HTTP is HTTPS, so the origin check fails.",
              SERVER + PROXY, ["origin checking failed", "csrf verification failed"], also=["setup"],
              edit=Edit(NGINX, "X-Forwarded-Proto $scheme", "X-Forwarded-Proto https"), at="has been added"),
    app_fault("proxy", "quantity", "nginx drops X-Requested-With, so the basket's script is sent a page, not JSON.",
              PAGE + PROXY, ["text/html", "302"], at="£73.50",
              edit=Edit(NGINX, "proxy_read_timeout", "proxy_set_header X-Requested-With ''; proxy_read_timeout")),
    app_fault("configuration", "search", "The shop's host name is not in ALLOWED_HOSTS.", SERVER,
              ["invalid http_host", "allowed_hosts"], also=["setup"], at="fill('sencha')",
              edit=Edit(SETTINGS, '["shop.test"]', '["www.shop.test"]')),
    app_fault("limits", "voucher", "nginx's rate limit on the basket is too tight for one shopper.", PROXY,
              ["limiting requests"], also=["setup"], at="£22.05",
              edit=Edit(NGINX, "server { listen 127.0.0.1:8080;", """
                  limit_req_zone $binary_remote_addr zone=basket:1m rate=1r/m;
                  server { listen 127.0.0.1:8080;
                  location /basket/ { limit_req zone=basket burst=2 nodelay; proxy_pass http://127.0.0.1:8000; }""")),
    app_fault("bad_data", "search", "An import left the tea's price empty.", SERVER + DATABASE, ["unavailable"],
              also=["setup"], after=f"{SQL} 'UPDATE partner_stockrecord SET price = NULL WHERE product_id = 2'",
              at="£8.00"),
    app_fault("permissions", "voucher", "nginx may not read the shop's script after a deployment.", PAGE + PROXY,
              ["permission denied", "oscar is not defined"], at="fill('spring10')",
              before="chmod 000 oscar/oscar/static/oscar/js/oscar/ui.js"),
    regression("voucher", "The percentage is divided by 1,000.", SERVER, ["24.26"], "apps/offer/benefits.py",
               'discount_percent / D("100.0")', 'discount_percent / D("1000.0")', at="£22.05"),
    regression("voucher", "The check of a voucher's dates is inverted.", SERVER, ["voucher is not active"],
               "apps/basket/views.py", "if not voucher.is_active():", "if voucher.is_active():", at="£22.05"),
    regression("quantity", "A line's price ignores its quantity.", SERVER, ["24.50"], "apps/basket/abstract_models.py",
               "return self.quantity * self.unit_price_incl_tax", "return self.unit_price_incl_tax", at="£73.50"),
    regression("checkout", "The order number adds a number to text.", SERVER, ["can only concatenate str"],
               "apps/order/utils.py", "100000 + basket.id", '"100000" + basket.id', at="confirmation"),
    regression("checkout", "The order's id is stored under a key that the last page does not read.", SERVER,
               ["thank-you"], "apps/checkout/mixins.py", 'session["checkout_order_id"]', 'session["order_id"]',
               at="confirmation"),
    regression("review", "The rating sums a column that does not exist.", SERVER, ["cannot resolve keyword"],
               "apps/catalogue/abstract_models.py", 'Sum("score")', 'Sum("rating")', at="name: 'Keeps the heat'"),
    regression("search", "The price template loads a tag library by a wrong name.", SERVER,
               ["not a registered tag library"], "templates/oscar/catalogue/partials/stock_record.html",
               "load currency_filters", "load currency_tags", at="Sencha green tea"),
    wrong_test("ambiguous_locator", "review", "The page has two forms with an email address.",
               ["strict mode", "2 elements"], "form.getByLabel('Email address')", "page.getByLabel('Email address')",
               at="Email address"),
    wrong_test("bad_fixture", "checkout", "The test's postcode is not a British one.",
               ["not valid for united kingdom"], "YO1 7HH", "90210", at="'Continue', exact"),
    wrong_test("wrong_expectation", "search", "The test expects dollars from a shop that prices in pounds.", ["£8.00"],
               "'£8.00'", "'$8.00'", at="$8.00"),
    wrong_test("wrong_locator", "quantity", "The quantity is a number field, not a text box.", ["spinbutton"],
               "getByRole('spinbutton')", "getByRole('textbox')", at="fill('3')"),
    test_fault("leftover_data", "checkout", "Earlier runs ordered all the teapots in stock.",
               ["unavailable", "notify me"], also=["setup"], at="Add to basket",
               after=f"{SQL} 'UPDATE partner_stockrecord SET num_allocated = num_in_stock'"),
    test_fault("stale_test", "checkout", "The button was reworded to 'Place your order'.", ["place your order"],
               edit=Edit("templates/oscar/checkout/preview.html", '"Place order"', '"Place your order"'),
               at="Place order"),
    setup_fault("no_seed_data", "quantity", "The test catalogue was not loaded.", ["404", "not found"], also=["test"],
                after=f"{SQL} 'TRUNCATE catalogue_product CASCADE'", at="Add to basket"),
    setup_fault("wrong_base_url", "search", "The base URL says https, and the server speaks plain HTTP.",
                ["err_ssl_protocol_error"], edit=Edit(RUNNER, "http://", "https://"), at="goto('/basket/')"),
    harmless("quantity", "A health check uses a host name that Django refuses.",
             after="for i in $(seq 10); do curl -s 127.0.0.1:8000/health; sleep 1; done >/dev/null &"),
)
# fmt: on

APP = App(
    name="oscar",
    url="http://shop.test:8080",
    debian="postgresql-15 redis-server",
    # jQuery's CDN becomes a path of our own that answers 404, so pages fall back to the bundled copy.
    install=f"""
        {sys.executable} -m pip install --target . 'django-oscar[sorl-thumbnail]==4.2.1' 'django<5.3' \\
            gunicorn psycopg2-binary redis aiosmtpd
        sed -i 's|https://ajax.googleapis.com|http://cdn.test:8080|' oscar/templates/oscar/base.html
    """,
    source="oscar",
    files={
        SETTINGS: """
import oscar
from oscar.defaults import *
SECRET_KEY, SITE_ID, ROOT_URLCONF = "only-for-recordings", 1, "urls"
ALLOWED_HOSTS = ["shop.test"]
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
INSTALLED_APPS = [*oscar.INSTALLED_APPS, "sorl.thumbnail"]
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "HOST": "127.0.0.1", "NAME": "shop",
                         "USER": "postgres", "ATOMIC_REQUESTS": True}}
CACHES = {"default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": "redis://127.0.0.1"}}
SESSION_ENGINE = "django.contrib.sessions.backends.cache"
MIDDLEWARE = [
    "django.middleware.common.CommonMiddleware", "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware", "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware", "oscar.apps.basket.middleware.BasketMiddleware",
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True, "OPTIONS": {
    "context_processors": [
        "django.template.context_processors.request", "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages", "oscar.apps.search.context_processors.search_form",
        "oscar.apps.checkout.context_processors.checkout", "oscar.core.context_processors.metadata",
    ]}}]
AUTHENTICATION_BACKENDS = ["oscar.apps.customer.auth_backends.EmailBackend"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}
EMAIL_HOST, EMAIL_PORT, TIME_ZONE, LANGUAGE_CODE = "127.0.0.1", 2525, "UTC", "en-gb"
STATIC_URL, MEDIA_URL, MEDIA_ROOT = "/static/", "/media/", "/srv/data/media"
OSCAR_SHOP_NAME, OSCAR_ALLOW_ANON_CHECKOUT = "Leaf & Kettle", True
LOGGING = {"version": 1, "disable_existing_loggers": False, "root": {"handlers": ["console"], "level": "INFO"},
           "formatters": {"verbose": {"format": "%(levelname)s %(asctime)s %(module)s %(message)s"}},
           "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "verbose"}}}
""",
        "/srv/etc/urls.py": """
from django.apps import apps
from django.urls import include, path
urlpatterns = [path("i18n/", include("django.conf.urls.i18n")), path("", include(apps.get_app_config("oscar").urls[0]))]
""",
        "/srv/etc/catalogue.py": """
import django
django.setup()
from django.contrib.auth.models import User
from oscar.core.loading import get_model
def new(model, **fields): return get_model(*model.split(".")).objects.create(**fields)
User.objects.create_user("maria", "maria@example.com", "loose-leaf-2026")
new("address.Country", iso_3166_1_a2="GB", printable_name="United Kingdom", is_shipping_country=True)
kind, partner = new("catalogue.ProductClass", name="Goods"), new("partner.Partner", name="Warehouse")
for title, price in ("Cast iron teapot", "24.50"), ("Sencha green tea", "8.00"), ("Bamboo whisk", "12.00"):
    product = new("catalogue.Product", title=title, product_class=kind)
    new("partner.StockRecord", product=product, partner=partner, partner_sku=title, price=price, num_in_stock=20)
everything = new("offer.Range", name="Everything", includes_all_products=True)
offer = new("offer.ConditionalOffer", name="Spring", offer_type="Voucher",
            condition=new("offer.Condition", range=everything, type="Count", value=1),
            benefit=new("offer.Benefit", range=everything, type="Percentage", value=10))
new("voucher.Voucher", name="Spring", code="SPRING10", start_datetime="2020-01-01T00:00Z",
    end_datetime="2099-01-01T00:00Z").offers.add(offer)
""",
    },
    site="""
        proxy_set_header Host $http_host; proxy_set_header X-Forwarded-Proto $scheme; proxy_read_timeout 20s;
        location /ajax/ { return 404; }
        location /static/ { root /srv/oscar/oscar; }
        location /media/ { root /srv/data; }
        location / { proxy_pass http://127.0.0.1:8000; }
    """,
    services=(
        Service("postgres", 5432, f"{POSTGRES}/postgres -D /srv/data/pg -k /srv/run -h 127.0.0.1"),
        Service("redis", 6379, "redis-server --bind 127.0.0.1 --dir /srv/tmp"),
        Service("mail", 2525, f"{PYTHON} -u -m aiosmtpd -n -l 127.0.0.1:2525 -c aiosmtpd.handlers.Sink"),
        Service(
            "oscar", 8000, f"{PYTHON} -m gunicorn --preload -b 127.0.0.1:8000 'django.core.wsgi:get_wsgi_application()'"
        ),
    ),
    create=f"""
        mkdir data/media && cp oscar/oscar/static/oscar/img/image_not_found.jpg data/media
        unprivileged {POSTGRES}/initdb -U postgres -A trust --no-sync data/pg
        echo 'CREATE DATABASE shop' | unprivileged {POSTGRES}/postgres --single -D data/pg postgres
    """,
    seed=f"{PYTHON} -m django migrate -v 0 && {PYTHON} -m catalogue",
    bystanders=("cdn.test", "ajax/libs", "overcommit", "/health"),
    incidents=INCIDENTS,
)
