"""LDAP Account Manager: PHP-FPM pages over an OpenLDAP directory."""

from model import (
    PROXY,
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

PROFILE = "/srv/etc/lam.conf"
SLAPD = "/srv/etc/slapd.conf"
CONFIG = "/srv/etc/config.cfg"
FPM = "/srv/etc/php-fpm.conf"
BASE = "dc=office,dc=example"
LOGIN = f"-x -H ldap://127.0.0.1:3890 -D cn=root,{BASE} -w throwaway"
SERVER = ("lam", "account", "people.test", "php")
PAGE = (*SERVER, "frontend", "browser")
DIRECTORY = ("slapd", "ldap", "3890")
# Steps that several faults break.
SIGNED_IN, SAVED, FILTERED, DELETED = "count')).toBeVisible", "operation successful", "count: 1", "Deletion was"
PERSON = """
dn: uid={0},ou=People,{4}
objectClass: inetOrgPerson
objectClass: posixAccount
uid: {0}
cn: {1} {2}
givenName: {1}
sn: {2}
uidNumber: {3}
gidNumber: 10000
homeDirectory: /home/{0}
"""
PEOPLE = ("aokafor", "Ada", "Okafor", 10000), ("ipetrov", "Ivan", "Petrov", 10001), ("lweber", "Lena", "Weber", 10002)


def in_database(directives: str) -> Edit:
    return Edit(SLAPD, "# overlays", directives)


# fmt: off
INCIDENTS = (
    regression("user", "The next free user number is the highest one in use.", SERVER, ["10002", "marsh10002"],
               "lib/modules/posixAccount.inc", "$ret[] = $id + 1;", "$ret[] = $id;", at="10003"),
    regression("user", "A new entry is added under its former name, which is empty.", SERVER,
               ["unable to create dn", "root dse already exists", 'add dn=""'], "lib/modules.inc",
               "server(), $this->finalDN, $attr)", "server(), $this->dn_orig, $attr)", at=SAVED),
    regression("member", "The chosen users replace the group's members, and are not added to them.", SERVER,
               ["aokafor", "mod attr=memberuid"], "lib/modules/posixGroup.inc",
               "@array_merge($this->attributes['memberUid'], $_POST['members_2'])", "$_POST['members_2']",
               at="aokafor"),
    regression("member", "New values are saved with a function that PHP's LDAP extension does not have.", SERVER,
               ["undefined function", "ldap_modify_add"], "lib/modules.inc", "@ldap_mod_add(", "@ldap_modify_add(",
               at=SAVED),
    regression("member", "The search for users to offer asks for the object class of groups.", SERVER,
               ["(objectclass=posixgroup)(gidnumber=*)(uid=*)", "did not find some options"],
               "lib/modules/posixGroup.inc", "(objectClass=posixAccount)(gidNumber=*)(uid=*)",
               "(objectClass=posixGroup)(gidNumber=*)(uid=*)", at="members_2"),
    regression("filter", "A column's filter lacks its closing bracket.", SERVER,
               ["bad search filter", "ldap search failed"], "lib/lists.inc", "$filterExpression . ')';",
               "$filterExpression;", at=FILTERED),
    regression("filter", "A column's filter is negated, so the list shows everyone else.", SERVER,
               ["(!(sn=", "user count: 2"], "lib/lists.inc", "'(' . $attr . '=' . $filterExpression . ')'",
               "'(!(' . $attr . '=' . $filterExpression . '))'", at=FILTERED),
    regression("delete", "A leaver is taken out of groups by an attribute that Unix groups do not have.", SERVER,
               ["unable to remove attributes", "invalid syntax", "mod attr=member"], "lib/modules/posixAccount.inc",
               "$groups[$i]['dn']]['remove']['memberUid']", "$groups[$i]['dn']]['remove']['member']", at=DELETED),
    regression("delete", "The script that returns to the list after a deletion clicks no existing button.", PAGE,
               ["back to list", "btn_cancel_all_ok"], "templates/delete.php", "#btn_cancelAllOk", "#btn_cancel_all_ok",
               at=DELETED),
    regression("delete", "The link that deletes an account gives its name in a parameter of the wrong case.", PAGE,
               ['undefined array key "dn"', "no account or type given", "&dn="], "lib/lists.inc",
               '''deletelink.php?type=" . $this->type->getId() . "&DN=''',
               '''deletelink.php?type=" . $this->type->getId() . "&dn=''', at="'button'"),
    app_fault("authorization", "member", "The directory's access rules now let the manager only read.", DIRECTORY,
              ["insufficient access", "err=50"], also=["setup"], at=SAVED,
              edit=Edit(SLAPD, "write by * read", "read by * read")),
    app_fault("configuration", "user", "The directory has a new rule that user names hold a dot.", DIRECTORY,
              ["constraint violation", "add breaks constraint on uid", "err=19"], also=["setup", "test"], at=SAVED,
              edit=in_database("overlay constraint\nconstraint_attribute uid regex ^[a-z]+[.][a-z]+$")),
    app_fault("limits", "delete", "The directory returns two entries at most, so the list lacks the third user.",
              DIRECTORY, ["sizelimit exceeded", "err=4 "], also=["setup"], at="lweber",
              edit=in_database("sizelimit 2")),
    app_fault("tls", "filter", "The directory now demands an encrypted connection, and the profile uses none.",
              DIRECTORY + SERVER, ["confidentiality required", "err=13"], also=["setup"], at=SIGNED_IN,
              edit=in_database("security ssf=128")),
    app_fault("database_read_only", "delete", "The directory is a replica, and refers each write to its provider.",
              DIRECTORY, ["referral", "err=10"], also=["setup"], at=DELETED,
              edit=Edit(SLAPD, "index objectClass eq",
                        f"index objectClass eq\nupdatedn cn=root,{BASE}\nupdateref ldap://127.0.0.1:3891")),
    app_fault("dependency_down", "member", "The directory is shut down after the sign-in.", DIRECTORY,
              ["can't contact ldap server", "slapd stopped", "shutdown requested"], also=["setup"], at="Edit members",
              after="(seen 'GET /templates/lists/list.php'; stop slapd) &"),
    app_fault("configuration", "user", "The profile's range of user numbers is used up.", SERVER,
              ["id is already in use", "id-number"], also=["setup"], at=SAVED, edit=Edit(PROFILE, "30000", "10002")),
    app_fault("proxy", "delete", "A rule of nginx against SQL injection refuses the quotes in the app's own links.",
              PROXY, ["403", "forbidden"], also=["setup"], at="'button'",
              edit=in_site('if ($args ~ "%27") { return 403; }')),
    wrong_test("wrong_input", "filter", "The test writes the wildcard as SQL does.", ["pet%", "user count: 3"],
               "'Pet*'", "'Pet%'", at=FILTERED),
    wrong_test("wrong_button", "member", "The test clicks the arrow that removes members, not the one that adds them.",
               ["members_right", "ipetrov"], "members_left", "members_right", at="aokafor"),
    wrong_test("wrong_locator", "user", "The test finds a field by its label, but the page's captions are not labels.",
               ["getbylabel('first name')", 'internal:label="first name"'], "locator('#givenName')",
               "getByLabel('First name')", at="First name"),
    test_fault("leftover_data", "user", "An earlier run's account is still in the directory.",
               ["resolved to 2 elements", "zmarsh2"], also=["setup"], at="10003",
               after=f"ldapadd {LOGIN} <<END{PERSON.format('zmarsh', 'Zoe', 'Marsh', 10003, BASE)}END"),
    test_fault("stale_test", "filter", "The list now shows the full name in place of the first and the last name.",
               ["filtercn", "filtersn"], also=["setup"], at="filtersn", edit=Edit(PROFILE, "#givenName;#sn", "#cn")),
    setup_fault("gate", "delete", "The app lets in only the office's addresses, and the runner is not among them.",
                ["invalid client ip", "access denied"], also=["app"], component=SERVER, at="passwd",
                edit=Edit(CONFIG, "default: lam", "default: lam\nallowedHosts: 192.0.2.*")),
    setup_fault("no_seed_data", "user", "The groups of the sample data were not loaded.",
                ["no unix groups found", "please create one first"], also=["test"], at="#uid",
                after=f"ldapdelete {LOGIN} cn={{staff,garden}},ou=group,{BASE}"),
    harmless("member", "A retired service keeps binding to the directory with an old password.",
             after=f"(while sleep 0.6; do ldapwhoami {LOGIN}-old &> /dev/null || true; done) &"),
    harmless("filter", "The logo is missing.", before="rm ldap_account_manager/graphics/logo*"),
)
# fmt: on

APP = App(
    name="ldap_account_manager",
    url="http://people.test:8080",
    debian="ldap-account-manager slapd ldap-utils php8.2-fpm",
    install="""
        tar -C /usr/share/ldap-account-manager -c --exclude=./{docs,config,sess,tmp} . | tar -x
        for name in config sess tmp; do ln -s /srv/data/$name $name; done
        cp -r /var/lib/ldap-account-manager/config/{language,templates} config-samples
    """,
    source=".",
    files={
        CONFIG: "default: lam\nlogLevel: 5\nlogDestination: /srv/log/lam.log\n",
        PROFILE: f"""ServerURL: ldap://127.0.0.1:3890
Admins: cn=manager,{BASE}
Passwd: throwaway
defaultLanguage: en_GB.utf8
searchLimit: 0
modules: posixAccount_user_minUID: 10000
modules: posixAccount_user_maxUID: 30000
modules: posixAccount_user_uidGeneratorUsers: range
modules: posixGroup_group_gidGenerator: range
modules: posixGroup_group_minGID: 10000
modules: posixGroup_group_maxGID: 20000
activeTypes: user,group
types: suffix_user: ou=People,{BASE}
types: attr_user: #uid;#givenName;#sn;#uidNumber
types: modules_user: inetOrgPerson,posixAccount,shadowAccount
types: suffix_group: ou=group,{BASE}
types: attr_group: #cn;#gidNumber;#memberUID
types: modules_group: posixGroup
""",
        SLAPD: f"""include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
include /etc/ldap/schema/inetorgperson.schema
modulepath /usr/lib/ldap
moduleload back_mdb
moduleload constraint
database mdb
directory /srv/data/ldap
suffix {BASE}
rootdn cn=root,{BASE}
rootpw throwaway
index objectClass eq
access to attrs=userPassword by dn.exact=cn=manager,{BASE} write by anonymous auth
access to * by dn.exact=cn=manager,{BASE} write by * read
# overlays
""",
        "/srv/etc/office.ldif": f"""dn: {BASE}
objectClass: domain

dn: cn=manager,{BASE}
objectClass: person
sn: Manager
userPassword: directory-1

dn: ou=People,{BASE}
objectClass: organizationalUnit

dn: ou=group,{BASE}
objectClass: organizationalUnit

dn: cn=staff,ou=group,{BASE}
objectClass: posixGroup
gidNumber: 10000

dn: cn=garden,ou=group,{BASE}
objectClass: posixGroup
gidNumber: 10001
memberUid: aokafor
memberUid: lweber
{"".join(PERSON.format(*person, BASE) for person in PEOPLE)}""",
        FPM: """[global]
error_log = /srv/log/php-fpm.log
[www]
listen = 127.0.0.1:9000
pm = static
pm.max_children = 2
; The app's own setting turns all reports off.
php_admin_value[error_reporting] = E_ALL & ~E_DEPRECATED
php_admin_value[error_log] = /srv/log/php-error.log
""",
    },
    site=r"""
        root /srv/ldap_account_manager; index index.html;
        location ~ \.php$ {
          include /etc/nginx/fastcgi.conf; fastcgi_param HTTP_HOST $http_host; fastcgi_pass 127.0.0.1:9000;
        }
    """,
    services=(
        Service("slapd", 3890, f"slapd -d stats -f {SLAPD} -h ldap://127.0.0.1:3890"),
        Service("php-fpm", 9000, f"php-fpm8.2 -F -y {FPM}"),
    ),
    create="""
        mkdir -p data/{ldap,sess,tmp/internal,config/{pdf,profiles}}
        cp -r ldap_account_manager/config-samples/{language,templates} data/config
        ln -s /srv/etc/{lam.conf,config.cfg} data/config
    """,
    seed=f"ldapadd {LOGIN} -f etc/office.ldif",
    bystanders=("favicon", "unable to set locale", "lists.inc on line 573"),
    incidents=INCIDENTS,
)
