//go:build differential

package expressions

const (
	juno, kilo, liberty, mitaka = "2014-10-16", "2015-04-30", "2015-10-15", "2016-04-08"
	newton, ocata, pike, rocky  = "2016-10-14", "2017-02-24", "2017-09-01", "2018-08-31"
)

var families = []family{
	{name: "get_param"}, {name: "get_attr"}, {name: "list_join"}, {name: "str_replace"},
	{name: "ref", until: juno, weight: 2}, {name: "select", until: liberty}, {name: "cloudformation", until: juno, weight: 6},
	{name: "repeat", since: kilo}, {name: "digest", since: kilo}, {name: "str_split", since: liberty},
	{name: "map_merge", since: mitaka}, {name: "map_replace", since: newton},
	{name: "if", since: newton}, {name: "conditions", since: newton}, {name: "yaql", since: newton, weight: 15, depth: 9},
	{name: "filter", since: ocata}, {name: "str_replace_strict", since: ocata}, {name: "str_replace_vstrict", since: pike},
	{name: "contains", since: pike}, {name: "list_concat", since: pike}, {name: "list_concat_unique", since: pike}, {name: "make_url", since: pike},
	// These are the same in every version.
	{name: "scalars", since: rocky, weight: 2}, {name: "coercion", since: rocky, weight: 4}, {name: "constraints", since: rocky, weight: 3},
	{name: "patterns", since: rocky, weight: 3}, {name: "formats", since: rocky, weight: 4}, {name: "merging", since: rocky, weight: 2},
}

var grammar = rules(valueRules, functionRules, parameterRules, yaqlRules)

const valueRules = `
any = <text> | <number> | <list> | <map> | true | false | null
text = <text_atom> | <text_atom> | <list_join> | <str_replace> | <digest>
text_atom = a | b | ab | "" | "a,b" | "a b  c" | "1" | "é/😀" | "A-B" | "it's \"b\"\n" | {get_param: text} | {get_param: secret}
key = a | b | c | ab | "1" | é
number = 0 | 1 | 2 | -1 | 1.0 | 2.5 | 1.0e+16 | 0.00001 | 80 | {get_param: number}
index = 0 | 1 | -1 | 2 | 7 | "0" | "-1" | " 1"
list = <list_atom> | [<any>] | [<any>, <any>, <any>] | <texts> | <list_concat> | <filter>
list_atom = [] | [a, b] | [1, 1.0, true, "1"] | [null, a, ""] | [[a], {b: 1}] | {get_param: names}
texts = [<Text>] | [<text>, <Text>] | [<text>, <text>, null] | <str_split> | <texts_atom>
texts_atom = [] | [a, b] | [b, "", a] | {get_param: names}
map = <map_atom> | {<key>: <any>} | {<key>: <any>, <key>: <any>} | <map_merge> | <map_replace>
map_atom = {} | {b: a, a: b} | {a: null, c: 1} | {b: [é, 1.0], a: {c: true}} | {get_param: data}
step = <key> | <index> | a | b | "0"
`

const functionRules = `
get_param = {get_param: <Parameter>} | {get_param: [<parameter>]} | {get_param: [<Parameter>, <Step>]}
	| {get_param: [data, <step>]} | {get_param: [data, <step>, <Step>]} | {get_param: [data, a, <Index>, <step>]}
parameter = text | number | flag | names | data | secret
get_attr = {get_attr: [thing, value]} | {get_attr: [thing]} | {get_attr: [thing, value, <Step>]}
	| {get_attr: [thing, value, <step>, <Step>]} | {get_attr: [thing, value, a, <Index>]} | {get_attr: [thing, <Key>]}
list_join = {list_join: [<Text>, <Texts>]} | {list_join: [<text>, <Texts>]} | {list_join: [<text>, <List>]}
	| {list_join: [<text>, <Texts>, <Texts>]} | {list_join: [<text>, <texts>]} | {list_join: <List>}
replacing = {template: <Text>, params: <Map>} | {template: <Text>, params: {<key>: <any>}}
	| {template: "ab a b c 1 é", params: {<key>: <any>, <key>: <Text>}} | {template: abab, params: {<key>: <text>, <key>: <Number>}}
str_replace = {str_replace: <Replacing>}
str_replace_strict = {str_replace_strict: <Replacing>}
str_replace_vstrict = {str_replace_vstrict: <Replacing>}
separator = "," | " " | b | "" | null | ",b"
str_split = {str_split: [<Separator>, <Text>]} | {str_split: [<separator>, <Text>, <Index>]} | {str_split: [",", <text>]}
algorithm = md5 | sha1 | SHA224 | sha256 | sha384 | sha512 | sha512_256 | sha3_256
digest = {digest: [<Algorithm>, <Text>]}
for_each = {<key>: <Texts>} | {<key>: <Texts>, <key>: <Texts>} | {<key>: <Map>} | {a: <List>}
truth = true | false | {get_param: flag}
repeat = {repeat: {for_each: <For_each>, template: <any>}} | {repeat: {for_each: <for_each>, template: {ab: [a, b, 1]}}}
	| {repeat: {for_each: <for_each>, template: "a-b-c", permutations: <Truth>}}
map_merge = {map_merge: [<Map>, <Map>]} | {map_merge: [<map>, null, <map>]} | {map_merge: <List>}
renaming = {keys: {<key>: <Key>}} | {values: <Map>} | {keys: <Map>, values: {<key>: <any>}} | {}
map_replace = {map_replace: [<Map>, <Renaming>]}
filter = {filter: [<List>, <List>]} | {filter: [[<any>], <List>]}
list_concat = {list_concat: [<List>, <List>]} | {list_concat: [<list>, null]} | {list_concat: <List>}
list_concat_unique = {list_concat_unique: [<List>, <List>]} | {list_concat_unique: <List>}
contains = {contains: [<any>, <List>]} | {contains: [<Key>, <Text>]} | {contains: [<key>, <texts>]}
url_part = scheme: <Scheme> | host: <Host> | port: <Port> | path: <Text> | query: <Map> | fragment: <Text> | username: <Text> | password: <Text>
scheme = http | "" | file | s3 | "a:"
host = localhost | "::1" | "[::1]" | é b | ""
port = 80 | "443" | 0 | 65536 | "08"
make_url = {make_url: {<url_part>, <url_part>}} | {make_url: {scheme: <scheme>, host: <host>, <url_part>, <url_part>}}

operand = <text_atom> | <number> | <list_atom> | <map_atom> | true | null
condition = <truth> | {equals: [<operand>, <operand>]} | {equals: [<number>, <number>]} | {not: <Condition>}
	| {and: [<Condition>, <condition>]} | {or: [<condition>, <Condition>, <condition>]} | {contains: [<operand>, <list_atom>]}
	| {yaql: {expression: "$.data > 1", data: <number>}}
condition_atom = <truth> | {equals: [<number>, <number>]}
if = {if: [<Condition>, <any>, <any>]} | {if: [<Condition>, <any>, <any>]} | [a, {if: [<condition>, <any>]}]
	| {a: {if: [<condition>, {if: [<truth>, b]}, c]}} | {list_join: [",", [a, {if: [<condition>, b]}]]} | {if: [<condition>, a]}
conditions = {if: [c#, a, b]} ;conditions c#: <Condition>
	| {if: [{not: c#}, a, b]} ;conditions c#: {or: [d#, <condition>]} ;conditions d#: <condition>

ref = {Ref: <Parameter>}
select = {"Fn::Select": [<Index>, <List>]} | {"Fn::Select": [<Key>, <Map>]} | {"Fn::Select": [<step>, '{"a": [1]}']}
member = ".member.0.Name=a" | ".member.0.Value=b=c" | ".member.1.Name=c" | ".member.1.Value=" | ".member.x=1"
cloudformation = {"Fn::Join": [<Text>, <Texts>]} | {"Fn::Split": [<Separator>, <Text>]} | {"Fn::Replace": [<Map>, <Text>]}
	| {"Fn::Base64": <Text>} | {"Fn::MemberListToMap": [Name, Value, [<Member>, <member>, <member>, <member>]]}
`

const parameterRules = `
scalars = [<scalar>, <scalar>, <scalar>]
scalar = yes | No | oN | OFF | y | ~ | Null | 010 | 08 | 0o10 | 0x1F | 0b11 | 1_000 | +1 | -0 | 22:22 | 80:80 | 1:2:3.5 | 1e3 | 1.0e3
	| 1.0e+3 | .5 | -.5 | 1.10 | 1. | 2016-10-14 | 1.2.3 | !!str 1 | !!float 1 | '\n' | "\x41\u00e9\_" | a b
type = string | number | boolean | comma_delimited_list | json
given = <scalar> | <scalar> | "" | " 1 " | "1.50" | "1e3" | "1_0" | "0x1F" | "T" | " off" | "a, b,," | '{"a": [1, 1.0, null]}' | "[1]"
	| '"a"' | "{a: 1}" | [] | [a, 1, null, true] | [[a], {b: é}] | {} | {a: {b: 1.0}} | 1 | 0 | 2.5
coercion = {get_param: p#} ;parameters p#: {type: <type>, default: <given>}
	| {get_param: p#} ;parameters p#: {type: <type>} ;first p#: <given>
bound = 0 | 1 | 2 | 3 | "2" | 2.5 | -1
amount = 0 | 1 | 2 | 3 | "2" | 2.0 | 2.5 | -1 | 7
word = a | ab | é😀 | '' | "a,b" | "1" | "a b"
limits = {min: <bound>} | {max: <bound>} | {min: <bound>, max: <bound>}
constraints = {get_param: p#} ;parameters p#: {type: number, constraints: [<number_constraint>]} ;first p#: <amount>
	| {get_param: p#} ;parameters p#: {type: <type>, constraints: [length: <limits>]} ;first p#: <word>
	| {get_param: p#} ;parameters p#: {type: string, constraints: [allowed_values: [<word>, <amount>, a]]} ;first p#: <word>
	| {get_param: p#} ;parameters p#: {type: comma_delimited_list, constraints: [allowed_values: [<word>, a, b]]} ;first p#: <word>
number_constraint = range: <limits> | modulo: {step: <bound>, offset: <bound>} | allowed_values: [<amount>, <amount>, <amount>]
flags = (?i) | (?a) | (?s) | (?x) | (?u) | ^ | \A | (?:) | (?=.*b) | (?!ab)
piece = a | \w | . | [a-z] | [^\d] | \S | [\w,] | (a|ab) | (?P<n>.) | [\W\d] | \b. | [^\U0001F600] | (?>a*) | \p{L} | .(?<!b)
count = * | + | ? | *? | {1,2} | {,3} | *+ | +
patterns = {get_param: p#} ;parameters p#: {type: string, constraints: [allowed_pattern: '<flags><piece><count>(<piece>)*']} ;first p#: <word>
	| {get_param: p#} ;parameters p#: {type: string, constraints: [allowed_pattern: '<piece><count>.?\Z']} ;first p#: <word>
formats = {get_param: p#} ;parameters p#: {type: string, constraints: [custom_constraint: <format>
format = ip_addr]} ;first p#: "<address>" | net_cidr]} ;first p#: "<address><mask>" | ip_or_cidr]} ;first p#: "<address><mask>"
	| ip_or_cidr]} ;first p#: "<address>" | mac_addr]} ;first p#: "<mac>"
	| dns_name]} ;first p#: "<dns>" | rel_dns_name]} ;first p#: "<dns>" | dns_domain]} ;first p#: "<dns>"
	| iso_8601]} ;first p#: "<time>" | expiration]} ;first p#: "<time>" | timezone]} ;first p#: "<zone>"
	| cron_expression]} ;first p#: "<cron> <cron> <cron> <cron> <cron>" | cron_expression]} ;first p#: "<schedule>"
address = 10.0.0.0 | 10.0.0.1 | 10.0.0 | 010.0.0.1 | 256.0.0.1 | ::1 | 2001:DB8:: | ::ffff:10.0.0.1 | fe80::1%eth0 | 10.0.0.0\x20
mask = /8 | /24 | /32 | /33 | /64 | /0 | /08 | /255.0.0.0 | /
mac = fa:16:3e:00:00:01 | FA-16-3E-0-0-1 | fa16.3e00.0001 | fa163e000001 | fa163e:000001 | fa:16:3e | fa:16-3e:00:00:01 | fg:16:3e:00:00:01
label = a | a-b | a1 | 1 | A | -a | a_b | é
dns = <label> | <label>. | a.<label> | a.<label>. | <label>..a | .
time = 2099-01-31 | 2001-01-31T12:00:00Z | 2099-1-3<clock> | 20990131<clock> | 2099-02-30 | 2099 | 2099-01 | 2099-01-31<clock><offset> | soon
clock = T12 | T12:00 | \x2012:00:00 | T120000 | T12:00:00.5 | T12:00:00,5 | T24:00 | T1:00 | t12:00
offset = Z | +01:00 | -0130 | +01 | z | \x20UTC
zone = UTC | utc | Europe/Paris | europe/paris | EST5EDT | Etc/GMT+1 | Local | Mars/Base | +01:00
cron = * | * | * | * | * | 1 | 5 | */5 | 1-3 | 1,2 | 0 | 7 | 31 | 60 | mon | jan | L | 1-5/2 | 5-1 | ?
schedule = @daily | @reboot | * * * * | 0 3 * * MON-fri | 0 0 L * * | * * * * * 30 | */0 * * * *
strategy = merge | deep_merge | overwrite
layer = {a: <mergeable>, b: <mergeable>} | {b: <mergeable>} | '{"a": "x"}' | {}
mergeable = x | [1] | [2] | {c: 1} | {c: y, d: [1]} | null | 1
names = [a, b] | [c] | "a,b" | [] | ""
merging = {get_param: p#} ;parameters p#: {type: json} ;first p#: <layer> ;second p#: <layer> ;strategies p#: <strategy>
	| {get_param: p#} ;parameters p#: {type: comma_delimited_list} ;first p#: <names> ;second p#: <names> ;strategies p#: <strategy>
	| {get_param: p#} ;parameters p#: {type: string} ;first p#: <word> ;second p#: <word> ;strategies p#: <strategy>
	| {get_param: p#} ;parameters p#: {type: <type>} ;first p#: <amount> ;second p#: <amount> ;strategies p#: <strategy>
`

// A Python set has no order, so these rules only count, test or sort one.
const yaqlRules = `
yaql = {yaql: {expression: "<y_any>", data: {s: "a,b é", n: 3, l: [3, 1, 2, 1], z: null, m: {b: 1, a: [x]}, r: [{k: a, v: 1}, {k: b, v: [2]}, {k: a, v: null}]}}}
y_any = <y_text> | <y_number> | <y_bool> | <y_list> | <y_list> | <y_map> | <y_other>
y_any_atom = <y_text_atom> | <y_number_atom> | <y_list_atom> | <y_map_atom> | null | true
y_other = coalesce($.data.z, <y_any>) | switch(<Y_bool> => <y_any>, <y_any> => 1) | (let(x => <y_any>, y => 2) -> [$x, $y])
	| (let(<y_any>, 2) -> $2) | <Y_list>[<Y_int>] | <Y_map>[<y_key>] | <Y_map>[<y_key>, 0] | <Y_map>.a | $.data.z?.a | <Y_map>?.b
	| <Y_map>.get(<y_key>) | <Y_map>.get(<y_key>, <y_any>) | <Y_list>.first() | <Y_list>.first(null) | <Y_list>.last() | <Y_list>.single()
	| <Y_list>.sum() | <Y_list>.max() | <Y_list>.min(2) | max(<y_any>, <Y_number>) | min(<Y_text>, <y_text>) | <Y_list>.aggregate($1 + $2)
	| <Y_list>.reduce([$2, $1], 0) | (<y_any> or <y_any>) | (<y_any> and <y_any>) | <y_regex>.search(<Y_text>) | $nothing
y_key = a | b | k | 'v' | 1
y_int = 0 | 1 | 2 | -1 | -2 | 5 | $.data.n
y_number_atom = 0 | 1 | 2 | 7 | 2.5 | 1.0 | (-3) | $.data.n
y_sign = + | - | * | / | mod
y_number = (<Y_number> <y_sign> <Y_number>) | (<y_number> <y_sign> <y_number> <y_sign> -<y_number>) | <y_any>.len() | len(<Y_list>)
	| <Y_list>.count() | int(<y_any>) | float(<y_any>) | abs(<Y_number>) | <Y_list>.indexOf(<y_any>) | <Y_list>.indexWhere(<y_test>)
	| <Y_text>.indexOf(<Y_text>) | <Y_text>.lastIndexOf(<y_text>) | <y_set>.len() | range(<y_limit>).sum() | (a * <y_limit> * 51).len()
y_limit = 190 | 200 | 201
y_text_atom = a | 'b' | '' | ' a b ' | '12' | '1.5' | ',' | 'Aß' | 'a\\n' | $.data.s
y_text = (<Y_text> + <Y_text>) | (<y_text> * <Y_int>) | str(<y_any>) | concat(<Y_text>, <y_text>) | <Y_list>.join(<Y_text>) | <y_text>.join(<Y_list>)
	| <Y_text>.toUpper() | <Y_text>.toLower() | <Y_text>.trim() | <y_text>.trimLeft(<Y_text>) | <y_text>.trimRight() | <Y_text>.substring(<Y_int>)
	| <y_text>.substring(<y_int>, <Y_int>) | <Y_text>.replace(<Y_text>, <Y_text>) | <y_text>.replace(a, b, <y_int>) | <y_text>.replace(<Y_map>)
	| '{0}-{1}'.format(<y_any>, <y_any>) | format('{}{{{x}}}', <y_any>, x => <y_any>) | '{0:03d}'.format(<Y_int>)
	| <y_regex>.replace(<Y_text>, <y_replacement>) | <Y_text>.replace(<y_regex>, <y_replacement>, <y_int>)
y_regex = regex('(a)|b') | regex('\\w') | regex('(A)', ignoreCase => true) | regex(' *') | regex('^(.)(.*)$')
y_replacement = x | '' | '[\\\\1]' | '\\\\g<0>\\\\n'
y_comparison = = | != | < | <= | > | >=
y_bool_atom = true | false
y_bool = (<y_any> <y_comparison> <y_any>) | (<y_number> <y_comparison> <Y_number>) | (<y_text> <y_comparison> <Y_text>) | (not <y_any>)
	| (not <y_bool> and <y_bool> or 1 + 1 = 2) | (<y_any> in <Y_list>) | (<y_text> in <Y_text>) | <Y_list>.contains(<y_any>) | bool(<y_any>)
	| <Y_map>.containsKey(<y_key>) | <Y_map>.containsValue(<y_any>) | <Y_list>.any() | <Y_list>.any(<y_test>) | <Y_list>.all() | all(<y_list>, <y_test>)
	| <Y_text>.startsWith(<Y_text>) | <y_text>.endsWith(b, <y_text>) | isEmpty(<Y_text>) | (<Y_text> =~ <y_regex>) | (<y_text> !~ '^a')
	| <Y_text>.matches('b') | <y_regex>.matches(<y_text>) | <y_is>(<y_any>) | (<y_key> in <Y_map>.keys())
y_is = isString | isNumber | isInteger | isBoolean | isList | isDict
y_test = $ | $ != null | $ > 1 | isString($) | $ in [1, a] | $.k = a
y_selector = $ | [$, 1] | str($) | $ * 2 | $.k | $.get(v) | {x => $} | isList($)
y_list_atom = [] | [a, b, a] | [1, null, [2, [3]]] | [[a, 1], [b, 2]] | $.data.l | $.data.l | $.data.r
y_list = [<y_any>, <y_any>] | list(<y_any>, <y_list>) | (<Y_list> + <Y_list>) | (<Y_list> * <y_int>) | <Y_list>.toList() | <Y_list>.k
	| <Y_list>.where(<y_test>) | <y_list>.filter(<y_test>) | <Y_list>.select(<y_selector>) | <y_list>.map(<y_selector>)
	| <Y_list>.selectMany(<y_selector>) | <Y_list>.flatten() | <Y_list>.distinct() | <y_list>.distinct(<y_selector>) | <Y_list>.skip(<Y_int>)
	| <Y_list>.take(<y_int>) | <y_list>.limit(2) | <Y_list>.append(<y_any>) | <Y_list>.concat(<Y_list>) | <Y_list>.enumerate() | <Y_list>.zip(<Y_list>)
	| <Y_list>.reverse() | <Y_list>.orderBy(<y_selector>) | <y_list>.orderByDescending($) | <Y_list>.groupBy(<y_selector>)
	| $.data.r.groupBy($.k, $.v, $.len()) | <y_list>.groupBy(isList($), 1, [$[0], $[1].sum()]) | <Y_list>.defaultIfEmpty(<Y_list>) | range(<Y_int>) | range(<y_int>, <y_int>, <y_int>) | <y_any>.repeat(2)
	| <Y_text>.split(<Y_text>) | <y_text>.split() | <y_text>.split(null, <y_int>) | <y_text>.rightSplit(' ', <y_int>) | <y_text>.split(<y_regex>)
	| <y_regex>.searchAll(<Y_text>) | <Y_map>.keys().toList() | <Y_map>.values() | <Y_map>.items().select($[1]) | <y_set>.select(str($)).orderBy($)
y_set = <y_list>.toSet() | set(<y_any>, 1, a) | <y_list>.toSet().union(set(1)) | <y_list>.toSet().intersect(set(1, a)) | (<y_list>.toSet() - set(1))
	| set(1, 2).difference(<y_list>.toSet())
y_map_atom = {} | {a => 1, b => null} | {a => [y, x], b => 2} | $.data.m | $.data.r[0]
y_map = {<y_key> => <y_any>} | dict(a => <y_any>, <y_key> => 1) | dict(<Y_list>) | <Y_list>.toDict(str($), <y_selector>) | (<Y_map> + <Y_map>)
	| <Y_map>.set(<y_key>, <y_any>) | <y_map>.set(<Y_map>) | <y_map>.set(b => 2) | <Y_map>.delete(<y_key>) | <y_map>.deleteAll(<Y_list>)
	| <Y_map>.mergeWith(<Y_map>) | <y_map>.mergeWith(<y_map>, $1 + $2, [$1, $2]) | <y_map>.mergeWith(<y_map>, maxLevels => 1)
`
