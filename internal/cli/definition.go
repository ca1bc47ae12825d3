package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"anneal/internal/source"
	"anneal/internal/template"
)

const defaultPublicURL = "http://127.0.0.1:8004"

// definitionFlags are the flags that say what a stack should be.
type definitionFlags struct {
	template     string
	environments []string
	parameters   []string
	publicURL    string
	offline      bool
	cmd          *cobra.Command
}

func (f *definitionFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringVarP(&f.template, "template", "t", "", "the template: a `file` or URL")
	flags.StringArrayVarP(&f.environments, "environment", "e", nil, "an environment: a `file` or URL; repeat it, and later ones win")
	flags.StringArrayVarP(&f.parameters, "parameter", "p", nil, "a parameter, as `KEY=VALUE`; repeat it; it beats the environments")
	flags.StringVar(&f.publicURL, "public-url", "", "the `URL` that signal URLs start with (default the stored one, or "+defaultPublicURL+")")
	flags.BoolVar(&f.offline, "offline", false, "fetch no template, environment or file by URL")
	for _, name := range []string{"template", "environment"} {
		cobra.CheckErr(cmd.MarkFlagFilename(name, "yaml", "yml", "json", "template", "env"))
	}
}

// check finds what is wrong with the flags themselves.
func (f *definitionFlags) check() error {
	for i, parameter := range f.parameters {
		if key, _, found := strings.Cut(parameter, "="); !found || strings.TrimSpace(key) == "" {
			return fmt.Errorf("-p number %d is not of the form KEY=VALUE", i+1) // its text may be a password
		}
		if !utf8.ValidString(parameter) {
			return fmt.Errorf("-p number %d is not UTF-8 text; convert it, or give binary data as base64", i+1)
		}
	}
	if u, err := url.Parse(cmp.Or(f.publicURL, defaultPublicURL)); err != nil ||
		u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return errors.New("--public-url must be like https://HOST[:PORT][/PATH]")
	}
	if f.template == "" && len(f.environments) > 0 {
		return errors.New("-e needs -t: without a template, the stored template and environments are used")
	}
	return nil
}

// define returns the whole definition if there is a template, and otherwise the
// stored one with the parameters on top.
func (f *definitionFlags) define(stored *template.Definition) (*template.Definition, error) {
	wanted := template.Definition{Root: f.template, Environments: f.environments, Files: source.FromDisk()}
	if !f.offline {
		wanted.Files.Fetching(source.Web(f.cmd.Context(), source.FetchTimeLimit))
	}
	switch {
	case stored == nil && f.template == "":
		return nil, errors.New("there is no such stack here yet; give its template with -t, or see `anneal list`")
	case f.template == "":
		wanted = *stored
	case stored != nil:
		wanted.PublicURL = stored.PublicURL
	}
	wanted.PublicURL = cmp.Or(f.publicURL, wanted.PublicURL, defaultPublicURL)

	parameters := map[string]string{}
	maps.Copy(parameters, wanted.Parameters)
	for _, parameter := range f.parameters {
		key, text, _ := strings.Cut(parameter, "=")
		parameters[strings.TrimSpace(key)] = text
	}
	wanted.Parameters = parameters
	return &wanted, nil
}
