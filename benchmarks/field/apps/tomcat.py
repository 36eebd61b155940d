"""Tomcat's manager and examples: Java, JSP forms with CSRF nonces, a WebSocket chat, and Tomcat's own log format."""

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
    in_site,
    regression,
    setup_fault,
    test_fault,
    wrong_test,
)

SERVER = ("tomcat", "catalina", "apps.test", "8081")
PAGE = (*SERVER, "frontend", "browser")
CONF = "/srv/tomcat/conf"
MEMBERS = "examples/jsp/security/protected/index.jsp"
PACK = f"(cd data/build/shop; {sys.executable} -m zipfile -c ../shop.war *)"
LISTENER = "data/build/shop/WEB-INF/classes/listeners/ContextListener.class"

# fmt: off
INCIDENTS = (
    app_fault("failed_start", "chat", "A class is missing from the build, so the application did not start.", SERVER,
              ["listeners.sessionlistener", "startup failed due to previous errors"], also=["setup"], at="has joined",
              before="rm tomcat/apps/examples/WEB-INF/classes/listeners/SessionListener.class"),
    app_fault("runtime_version", "deploy", "The WAR file was compiled for Java 21, and the server has Java 17.",
              (*SERVER, "shop"), ["unsupportedclassversionerror", "more recent version of the java runtime"],
              also=["setup"], at="Welcome",
              before=f"printf '\\x41' | dd of={LISTENER} bs=1 seek=7 conv=notrunc; {PACK}"),
    app_fault("permissions", "deploy", "The server may not write to its folder of applications.", SERVER,
              ["permission denied"], also=["setup"], before="chmod 555 data/webapps", at="'/shop'"),
    app_fault("limits", "deploy", "The manager's upload limit is lower than the size of the WAR file.", SERVER,
              ["exceeds its maximum permitted size", "filesizelimitexceededexception"], at="'/shop'",
              edit=Edit("manager/WEB-INF/web.xml", "<max-file-size>52428800", "<max-file-size>1024")),
    app_fault("account_locked", "session", "A job with an old password has locked the administrator's account.",
              SERVER, ["locked user"], also=["setup"], at="toHaveTitle",
              after="for i in $(seq 6); do curl -so /dev/null -u admin:old apps.test:8080/manager/status; done"),
    app_fault("proxy", "role", "nginx sends its upstream's name as the host, and the underscore in it is refused.",
              SERVER + PROXY, ["never valid in a domain name", "tomcat_backend"], also=["setup"], at="j_username",
              edit=Edit(NGINX, "Host $http_host", "Host $proxy_host"),
              before=f"sed -i 's|//127.0.0.1:8081|//tomcat_backend|; "
                     f"s|^http {{|& upstream tomcat_backend {{ server 127.0.0.1:8081; }}|' {NGINX}"),
    app_fault("redirect_loop", "deploy", "nginx strips the final slash, and Tomcat puts it back.", SERVER + PROXY,
              ["err_too_many_redirects"], also=["setup"], edit=in_site("rewrite ^(/.+)/$ $1 permanent;"),
              at="goto('/manager/')"),
    app_fault("tls", "role", "The members' pages now demand TLS, and redirect to a port where nothing listens.",
              SERVER, ["8443"], also=["setup"], at="page.goto",
              edit=Edit("examples/WEB-INF/web.xml", "</auth-constraint>", "</auth-constraint><user-data-constraint>"
                        "<transport-guarantee>CONFIDENTIAL</transport-guarantee></user-data-constraint>")),
    app_fault("websocket", "chat", "The buffer for WebSocket messages is too small, so the server hangs up.", SERVER,
              ["websocket closed"], at="last()",
              edit=Edit(f"{CONF}/context.xml", "<Context>", '<Context><Parameter value="64"'
                        ' name="org.apache.tomcat.websocket.textBufferSize"/>')),
    regression("session", "The form's address is not encoded, so it lacks the CSRF nonce.", SERVER,
               ["csrf", "403 access denied"], "manager/WEB-INF/jsp/sessionsList.jsp",
               "escapeXml(response.encodeURL(", "escapeXml(String.valueOf(", at=".message"),
    regression("role", "The page calls a method that does not exist, so it does not compile.", SERVER,
               ["hasrole(string) is undefined", "unable to compile class for jsp"], MEMBERS,
               "request.isUserInRole(role)", "request.hasRole(role)", at="fill('role1')"),
    regression("role", "The check for a missing parameter is inverted.", SERVER,
               ["nullpointerexception", "string.length()"], MEMBERS, "if (role == null)", "if (role != null)",
               at="fill('role1')"),
    regression("chat", "A tag is not closed, so the browser stops reading the XHTML page.", PAGE,
               ["tag mismatch", "contains the following errors"], "examples/websocket/chat.xhtml", 'id="chat" />',
               'id="chat">', at="has joined"),
    wrong_test("wrong_locator", "role", "'Username:' is a table heading, not the field's label.",
               ["j_username", "username:"], "locator('[name=j_username]')", "getByLabel('Username')", at="Username"),
    wrong_test("missing_step", "session", "The test ticks no session.", ["0 sessions invalidated"],
               "  await page.getByRole('checkbox').check();\n", "", at=".message"),
    wrong_test("bad_fixture", "deploy", "The test uploads a page instead of the WAR file.", ["must be a .war"],
               "build/shop.war", "build/shop/index.html", at="'/shop'"),
    wrong_test("wrong_key", "chat", "The test presses Tab, and only Enter sends.", ['"tab"', "'tab'"],
               "keyboard.press('Enter')", "keyboard.press('Tab')", at="last()"),
    test_fault("leftover_data", "session", "A session of an earlier run is still alive, so there are two to tick.",
               ["strict mode", "2 elements"], also=["setup"], at="checkbox",
               after="curl -so /dev/null apps.test:8080/examples/servlets/servlet/SessionExample"),
    setup_fault("missing_artifact", "deploy", "The build step that makes the WAR file did not run.",
                ["enoent", "no such file"], also=["test"], before="rm data/build/shop.war", at="setInputFiles"),
    setup_fault("browser_option", "chat", "The runner's configuration turns JavaScript off.",
                ["doesn't support javascript", "javascriptenabled"], also=["test"], at="has joined",
                edit=Edit(RUNNER, "locale:", "javaScriptEnabled: false, locale:")),
    harmless("role", "Another application's WAR file is corrupt, and fails to deploy.",
             before="head -c 900 data/build/shop.war > data/webapps/reports.war"),
)
# fmt: on

APP = App(
    name="tomcat",
    url="http://apps.test:8080",
    debian="tomcat10 tomcat10-admin tomcat10-examples",
    install="""
        mkdir apps
        cp -r /usr/share/tomcat10/etc conf
        cp -rL /usr/share/tomcat10-admin/manager /usr/share/tomcat10-examples/examples apps
        rm apps/manager/META-INF/context.xml*
    """,
    source="apps",
    files={
        f"{CONF}/server.xml": """<Server port="-1">
  <GlobalNamingResources>
    <Resource name="UserDatabase" type="org.apache.catalina.UserDatabase" pathname="conf/tomcat-users.xml"
              factory="org.apache.catalina.users.MemoryUserDatabaseFactory"/>
  </GlobalNamingResources>
  <Service name="Catalina">
    <Connector address="127.0.0.1" port="8081" redirectPort="8443" bindOnInit="false"/>
    <Engine name="Catalina" defaultHost="localhost">
      <Realm className="org.apache.catalina.realm.LockOutRealm">
        <Realm className="org.apache.catalina.realm.UserDatabaseRealm"/>
      </Realm>
      <Host name="localhost" appBase="/srv/data/webapps" workDir="/srv/data/work" autoDeploy="false">
        <Valve className="org.apache.catalina.valves.AccessLogValve" directory="/srv/log" prefix="tomcat-access"
               suffix=".log" rotatable="false" buffered="false" pattern="common"/>
      </Host>
    </Engine>
  </Service>
</Server>""",
        f"{CONF}/tomcat-users.xml": """<tomcat-users>
  <user username="admin" password="correct-horse" roles="manager-gui"/>
  <user username="mia" password="battery-staple" roles="role1"/>
</tomcat-users>""",
        f"{CONF}/logging.properties": """handlers = java.util.logging.ConsoleHandler
java.util.logging.ConsoleHandler.formatter = org.apache.juli.OneLineFormatter
""",
        f"{CONF}/Catalina/localhost/manager.xml": '<Context docBase="/srv/tomcat/apps/manager" privileged="true"/>',
        f"{CONF}/Catalina/localhost/examples.xml": '<Context docBase="/srv/tomcat/apps/examples"/>',
    },
    site="""
        location / {
          proxy_pass http://127.0.0.1:8081; proxy_http_version 1.1; proxy_set_header Host $http_host;
          proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection;
        }
    """,
    services=(
        Service(
            "tomcat",
            8081,
            "env CATALINA_BASE=/srv/tomcat CATALINA_TMPDIR=/srv/tmp JAVA_OPTS='-Xmx256m -XX:TieredStopAtLevel=1"
            " -XX:+UseSerialGC -XX:-UsePerfData -Djava.net.preferIPv4Stack=true'"
            " /usr/share/tomcat10/bin/catalina.sh run",
        ),
    ),
    create=f"""
        mkdir -p data/webapps/ROOT $(dirname {LISTENER})
        echo '<h1>It works</h1>' > data/webapps/ROOT/index.html
        echo '<title>Shop</title><h1>Welcome to the shop</h1>' > data/build/shop/index.html
        cp tomcat/apps/examples/WEB-INF/classes/listeners/ContextListener.class {LISTENER}
        echo '<web-app><listener><listener-class>listeners.ContextListener</listener-class></listener></web-app>' \\
            > data/build/shop/WEB-INF/web.xml
        {PACK}
    """,
    # Each page is compiled at its first visit, which is slow.
    seed=f"""
        get() {{ curl -sSL -b tmp/cookies -c tmp/cookies "apps.test:8080/$1" "${{@:2}}"; }}
        get manager/ > /dev/null
        nonce=$(get manager/html -u admin:correct-horse | grep -om1 'org[a-z.]*CSRF_NONCE=[0-9A-F]*' | head -1)
        get "manager/html/sessions?path=/examples&$nonce" -f -u admin:correct-horse > /dev/null
        get manager/html/sessions -u admin:correct-horse > /dev/null
        get {MEMBERS} -f > /dev/null
        get $(dirname {MEMBERS})/j_security_check -f -d j_username=mia -d j_password=battery-staple > /dev/null
    """,
    bystanders=("favicon", "reports.war"),
    incidents=INCIDENTS,
)
