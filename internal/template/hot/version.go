package hot

import (
	"maps"
	"slices"

	"anneal/internal/source"
	"anneal/internal/value"
)

// version is a heat_template_version as a date, so that later ones compare greater.
type version string

// The versions, by the release that brought each.
const (
	icehouse version = "2013-05-23"
	juno     version = "2014-10-16"
	kilo     version = "2015-04-30"
	liberty  version = "2015-10-15"
	mitaka   version = "2016-04-08"
	newton   version = "2016-10-14"
	ocata    version = "2017-02-24"
	pike     version = "2017-09-01"
	queens   version = "2018-03-02"
	rocky    version = "2018-08-31"
	wallaby  version = "2021-04-16"
)

const versionKey = "heat_template_version"

// versions holds each spelling that Heat accepts. Names start with newton.
var versions = func() map[string]version {
	spellings := map[string]version{
		"newton": newton, "ocata": ocata, "pike": pike, "queens": queens, "rocky": rocky, "wallaby": wallaby,
	}
	for _, v := range []version{icehouse, juno, kilo, liberty, mitaka, newton, ocata, pike, queens, rocky, wallaby} {
		spellings[string(v)] = v
	}
	return spellings
}()

// readVersion falls back on the latest version, so that checking can go on.
func (c *compiler) readVersion(node *source.Node) version {
	written := value.Text(node.Value())
	if v, ok := versions[written]; ok {
		return v
	}
	hint := source.Suggest(written, slices.Collect(maps.Keys(versions)))
	if hint == "" {
		hint = "the latest is " + string(wallaby)
	}
	c.report(source.Errorf(node.Pos, "unknown %s %q", versionKey, written).WithHint(hint))
	return wallaby
}

// keySince holds the keys that a map may have, each with its first version.
type keySince map[string]version

// checkKeysSince complains of keys that are unknown or newer than the template.
func (d *builder) checkKeysSince(node *source.Node, what string, keys keySince) {
	d.checkKeys(node, what, slices.Collect(maps.Keys(keys))...)
	for _, pair := range node.Pairs {
		if since := keys[pair.Key]; since > d.version {
			d.report(source.Errorf(pair.KeyPos, "version %s has no %q in %s", d.version, pair.Key, what).WithHint(needs(since)))
		}
	}
}

func needs(v version) string { return "it needs " + versionKey + " " + string(v) + " or later" }
