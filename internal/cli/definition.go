package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"anneal/internal/provider/aws"
	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/template/cluster"
)

const defaultPublicURL = "http://127.0.0.1:8004"

var errNoTemplate = errors.New("there is no such stack here yet; give its template with -t, or see `anneal list`")

// definitionFlags are the flags that say what a stack should be.
type definitionFlags struct {
	template     string
	environments []string
	parameters   []string
	from, tags   []string
	publicURL    string
	offline      bool
	cmd          *cobra.Command

	// base, if set, gives the definition to start from in place of the stored one.
	base func(stored *template.Definition) (*template.Definition, error)

	firstURL  func() (string, error) // gives a new stack its public URL, if set
	files     *source.Files
	isCluster bool        // provider found the template to be a cluster file
	cloud     *connection // once it is known, for files in S3
}

func (f *definitionFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringVarP(&f.template, "template", "t", "", "the template: a `file` or URL")
	flags.StringArrayVarP(&f.environments, "environment", "e", nil, "a Heat environment or an AWS parameter file: a `file` or URL; repeat it, and later ones win")
	flags.StringArrayVarP(&f.parameters, "parameter", "p", nil, "a parameter, as `KEY=VALUE` or KEY=@STACK.OUTPUT[N]; repeat it; it beats -e")
	flags.StringArrayVar(&f.from, "from", nil, "a `stack` whose outputs fill the other parameters of the same name; repeat it")
	flags.StringArrayVar(&f.tags, "tags", nil, "tags for all that AWS can tag, as `KEY=VALUE`[,KEY=VALUE]; repeat it")
	flags.StringVar(&f.publicURL, "public-url", "", "the `URL` that signal URLs start with (default the stored one, or "+defaultPublicURL+")")
	flags.BoolVar(&f.offline, "offline", false, "fetch no template, environment or file by URL")
	for _, name := range []string{"template", "environment"} {
		cobra.CheckErr(cmd.MarkFlagFilename(name, "yaml", "yml", "json", "template", "env"))
	}
}

// check finds what is wrong with the flags themselves.
func (f *definitionFlags) check() error {
	if f.template == "" && len(f.environments) > 0 {
		return errors.New("-e needs -t: without a template, the stored template and environments are used")
	}
	return f.checkValues()
}

func (f *definitionFlags) checkValues() error {
	for i, parameter := range f.parameters {
		if key, _, found := strings.Cut(parameter, "="); !found || strings.TrimSpace(key) == "" {
			return fmt.Errorf("-p number %d is not of the form KEY=VALUE", i+1) // its text may be a password
		}
		if !utf8.ValidString(parameter) {
			return fmt.Errorf("-p number %d is not UTF-8 text; convert it, or give binary data as base64", i+1)
		}
	}
	if err := checkPublicURL(f.publicURL); err != nil {
		return err
	}
	_, err := parseTags(f.tags)
	return err
}

// suits finds the flags that would have no effect with a provider.
func (f *definitionFlags) suits(provider string) error {
	switch {
	case f.isCluster:
		return nil // define refuses them all
	case provider != awsProvider && len(f.tags) > 0:
		return errors.New("--tags is for CloudFormation templates; in a Heat template, give each resource its tags")
	case provider == awsProvider && f.publicURL != "":
		return errors.New("--public-url is for Heat templates; nothing in a CloudFormation template signals anneal")
	default:
		return nil
	}
}

// suitsCluster refuses the flags that give a template its values, if the definition is a cluster file's.
func (f *definitionFlags) suitsCluster(definition *template.Definition) error {
	given := slices.DeleteFunc([]string{"environment", "parameter", "from", "tags", "public-url"}, func(name string) bool { return !f.cmd.Flags().Changed(name) })
	if len(given) == 0 {
		return nil
	}
	if _, isCluster := cluster.Recognize(definition.Files, definition.Root); isCluster {
		return fmt.Errorf("--%s is for templates; edit the cluster file, or change a pool's size with `anneal scale`", given[0])
	}
	return nil
}

// sources returns the one set of files for the command line, since a pipe can be read only once.
func (f *definitionFlags) sources() *source.Files {
	if f.files == nil {
		f.files = f.fetching(source.FromDisk())
	}
	return f.files
}

func (f *definitionFlags) fetching(files *source.Files) *source.Files {
	if f.offline {
		return files
	}
	web := source.Web(f.cmd.Context(), source.FetchTimeLimit)
	return files.Fetching(func(address *url.URL) ([]byte, error) {
		switch {
		case f.cloud == nil || f.cloud.scope.Provider != awsProvider || !aws.InS3(address):
			return web(address)
		case f.cloud.aws == nil:
			return nil, source.ErrOffline
		default:
			return aws.Fetch(f.cmd.Context(), f.cloud.aws, address)
		}
	})
}

// define returns the whole definition if there is a template, and otherwise the
// stored one with the parameters on top.
func (f *definitionFlags) define(stored *template.Definition) (_ *template.Definition, err error) {
	if f.base != nil {
		if stored, err = f.base(stored); err != nil {
			return nil, err
		}
	}
	wanted := template.Definition{Root: f.template, Environments: f.environments, Files: f.sources()}
	switch {
	case stored == nil && f.template == "":
		return nil, errNoTemplate
	case f.template == "":
		wanted = *stored
		if f.cloud.aws != nil {
			f.fetching(wanted.Files) // a parameter may name another nested template
		}
	case stored != nil:
		wanted.PublicURL = stored.PublicURL
	}
	if wanted.PublicURL = cmp.Or(f.publicURL, wanted.PublicURL); wanted.PublicURL == "" && f.firstURL != nil {
		if wanted.PublicURL, err = f.firstURL(); err != nil {
			return nil, err
		}
	}
	wanted.PublicURL = cmp.Or(wanted.PublicURL, defaultPublicURL)
	if err := f.suitsCluster(&wanted); err != nil {
		return nil, err
	}

	wanted.Parameters, wanted.Feeds = merged(wanted.Parameters), merged(wanted.Feeds)
	for _, parameter := range f.parameters {
		key, text, _ := strings.Cut(parameter, "=")
		key = strings.TrimSpace(key)
		delete(wanted.Parameters, key)
		delete(wanted.Feeds, key)
		if text, marked := strings.CutPrefix(text, "@"); marked && !strings.HasPrefix(text, "@") {
			wanted.Feeds[key] = text
		} else {
			wanted.Parameters[key] = text
		}
	}
	for _, stack := range f.from {
		if !slices.Contains(wanted.From, stack) {
			wanted.From = append(slices.Clip(wanted.From), stack)
		}
	}
	tags, err := parseTags(f.tags)
	wanted.Tags = merged(wanted.Tags, tags)
	return &wanted, err
}

func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}
