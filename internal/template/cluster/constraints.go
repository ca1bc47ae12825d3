package cluster

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
)

// constraints are what a machine needs. Sizes are minimums.
type constraints struct {
	cores, memoryMiB, rootGiB int64

	rootSource, arch, instanceType, imageID, instanceRole string

	zones    []string
	publicIP bool
}

// terms are constraints as written, by key. An empty value cancels an inherited one.
type terms map[string]string

const (
	localDisk  = "local"
	volumeDisk = "volume"
)

// setters store each constraint's value, which is not empty.
var setters = map[string]func(*constraints, string) error{
	"cores": func(c *constraints, text string) error {
		cores, err := strconv.ParseUint(text, 10, 31)
		if c.cores = int64(cores); err != nil {
			return mistake("", "it must be a whole number")
		}
		return nil
	},
	"mem": func(c *constraints, text string) (err error) {
		c.memoryMiB, err = parseMiB(text)
		return err
	},
	"root-disk": func(c *constraints, text string) error {
		mib, err := parseMiB(text)
		c.rootGiB = wholeGiB(mib)
		return err
	},
	"root-disk-source": func(c *constraints, text string) error {
		c.rootSource = text
		return oneOf(text, localDisk, volumeDisk)
	},
	"arch": func(c *constraints, text string) error {
		c.arch = strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64", "ppc64le", "ppc64el").Replace(text)
		return oneOf(c.arch, "amd64", "arm64", "ppc64el", "s390x", "riscv64")
	},
	"zones": func(c *constraints, text string) error {
		if c.zones = distinct(strings.Split(text, ",")); slices.Contains(c.zones, "") {
			return mistake("put commas between the names, with no spaces", "a zone's name is missing")
		}
		return nil
	},
	"allocate-public-ip": func(c *constraints, text string) error {
		c.publicIP = strings.EqualFold(text, "true")
		return oneOf(strings.ToLower(text), "true", "false")
	},
	"instance-type": anyText(func(c *constraints) *string { return &c.instanceType }),
	"image-id":      anyText(func(c *constraints) *string { return &c.imageID }),
	"instance-role": anyText(func(c *constraints) *string { return &c.instanceRole }),
}

func anyText(field func(*constraints) *string) func(*constraints, string) error {
	return func(c *constraints, text string) error {
		*field(c) = text
		return nil
	}
}

// unsupported are Juju's other constraints, each with what to do without it.
var unsupported = map[string]string{
	"spaces":    "choose subnets with network.subnets",
	"cpu-power": "ask for cores, or name a flavor with instance-type",
	"virt-type": "name a flavor with instance-type",
	"tags":      "name a flavor with instance-type",
	"container": "anneal builds whole machines only",
}

func oneOf(text string, choices ...string) error {
	if slices.Contains(choices, text) {
		return nil
	}
	return mistake("", "it must be one of %s", strings.Join(choices, ", "))
}

// term is one key=value, in which a backslash keeps a space.
var term = regexp.MustCompile(`(?:\\ |[^\s\p{Zs}])+`)

// parseTerms returns the sound terms of a text, and what is wrong with the others.
func parseTerms(text string) (parsed terms, mistakes []error) {
	parsed = terms{}
	for _, written := range term.FindAllString(text, -1) {
		key, val, assigned := strings.Cut(strings.ReplaceAll(written, `\ `, " "), "=")
		if key == "cpu-cores" {
			key = "cores"
		}
		if !assigned || key == "" {
			mistakes = append(mistakes, mistake("put spaces between constraints, and none around = or after a comma", "%q is not KEY=VALUE", written))
		} else if err := parsed.add(key, val); err != nil {
			mistakes = append(mistakes, err)
		}
	}
	if parsed["instance-type"] != "" && parsed["mem"]+parsed["cores"] != "" {
		mistakes = append(mistakes, mistake("keep one or the other", "instance-type names a size, and so do mem and cores"))
	}
	return parsed, mistakes
}

func (t terms) add(key, val string) error {
	_, repeated := t[key]
	switch {
	case unsupported[key] != "":
		return mistake(unsupported[key], "%s is not supported", key)
	case setters[key] == nil:
		return mistake(suggestConstraint(key), "there is no constraint %q", key)
	case repeated:
		return mistake("keep one", "%s is given twice", key)
	case strings.Contains(val, "="):
		return mistake("put spaces between constraints, not commas", "%s=%s holds a second =", key, val)
	case val != "":
		if err := setters[key](new(constraints), val); err != nil {
			return mistake(template.Diagnose(source.Pos{}, err).Hint, "%s=%s: %v", key, val, err)
		}
	}
	t[key] = val
	return nil
}

func suggestConstraint(key string) string {
	known := slices.Sorted(maps.Keys(setters))
	if hint := source.Suggest(key, known); hint != "" {
		return hint
	}
	return "choose from: " + strings.Join(known, ", ")
}

// over returns the constraints that t gives on top of inherited ones. Of a named
// size and a described one, the nearer wins.
func (t terms) over(inherited terms) (c constraints) {
	all := maps.Clone(inherited)
	if t["instance-type"] != "" {
		all["mem"], all["cores"] = "", ""
	} else if t["mem"]+t["cores"] != "" {
		all["instance-type"] = ""
	}
	maps.Copy(all, t)
	for key, val := range all {
		if val != "" {
			_ = setters[key](&c, val) // add has tried it
		}
	}
	return c
}

var size = regexp.MustCompile(`^(?i)(\d{1,9}(?:\.\d+)?) ?(?:([MGTP])i?B?)?$`)

// parseMiB reads a size in powers of 1024. With no unit it is in MiB, as in Juju.
func parseMiB(text string) (int64, error) {
	const leastBare = 128 // below this, someone has left out a G
	match := size.FindStringSubmatch(text)
	if match == nil {
		return 0, mistake("write a number and M, G, T or P", "it is not a size")
	}
	number, err := strconv.ParseFloat(match[1], 64)
	if match[2] == "" && number > 0 && number < leastBare {
		return 0, mistake(fmt.Sprintf("write %[1]sG, or %[1]sM if that is meant", match[1]), "a size with no unit is in MiB")
	}
	return int64(math.Ceil(math.Ldexp(number, 10*strings.Index("MGTP", strings.ToUpper(match[2]))))), err
}

func wholeGiB(mib int64) int64 { return (mib + 1023) / 1024 }
