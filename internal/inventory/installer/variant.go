package installer

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/value"
)

// baseline is the release that a file with no variant_version is read as.
const baseline = "3.4"

var versions = map[string][]string{
	"openshift-enterprise": {"3.0", "3.1", "3.2", "3.3", "3.4", "3.5", "3.6", "3.7", "3.8", "3.9"},
	"origin":               {"1.4", "1.5", "3.6", "3.7", "3.9"},
}

func (f *file) readVariant(version string) {
	variants := slices.Sorted(maps.Keys(versions))
	f.variant = f.required(f.root, "", "variant", value.KindString, "set it to "+strings.Join(variants, " or ")).Value().Str()
	known := versions[f.variant]
	switch {
	case f.variant == "":
	case known == nil:
		f.fail(f.root.Locate("variant"), source.Suggest(f.variant, variants), "the installer has no variant %q", f.variant)
	case !isBlank(f.root.Get("variant_version")) && !slices.Contains(known, version):
		f.fail(f.root.Locate("variant_version"), "its versions are "+strings.Join(known, ", "),
			"the variant %s has no variant_version %q", f.variant, version)
	}
	if minor, isOld := strings.CutPrefix(version, "1."); isOld { // Origin 1.5 is OpenShift 3.5
		version = "3." + minor
	}
	f.release = cmp.Or(version, baseline)

	if subtype := f.optional(f.root, "variant_subtype", value.KindString).Value().Str(); subtype != "" && subtype != "registry" {
		f.warn(f.root.Locate("variant_subtype"), "its only one is registry", "the installer has no variant_subtype %q", subtype)
	}
}

// variantVars returns the variables that follow from the variant and its version.
func (f *file) variantVars() value.Value {
	vars := value.Null.With("deployment_type", value.String(f.variant))
	if subtype := f.root.Get("variant_subtype"); !isBlank(subtype) {
		vars = vars.With("deployment_subtype", subtype.Value())
	}
	switch f.release {
	case "3.1":
		return vars.With("openshift_image_tag", value.String("v3.1.1.6"))
	case "3.5", "3.6":
		return vars.With("openshift_override_hostname_check", value.Bool(true))
	case "3.7", "3.8", "3.9":
		return vars.With("openshift_hostname_check", value.Bool(false))
	}
	return vars
}

// environmentVars returns the variables that the installer takes from its environment.
func environmentVars() value.Value {
	var vars value.Value
	if registries := os.Getenv("OO_INSTALL_ADDITIONAL_REGISTRIES"); registries != "" {
		vars = vars.With("openshift_docker_additional_registries", structured(value.String(registries)))
	}
	if registries := os.Getenv("OO_INSTALL_INSECURE_REGISTRIES"); registries != "" {
		vars = vars.With("openshift_docker_insecure_registries", structured(value.String(registries)))
	}
	if url := os.Getenv("OO_INSTALL_PUDDLE_REPO"); url != "" {
		repository := map[string]any{"id": "ose-devel", "name": "ose-devel", "baseurl": url, "enabled": 1, "gpgcheck": 0}
		vars = vars.With("openshift_additional_repos", value.List(value.Of(repository)))
	}
	return vars
}
