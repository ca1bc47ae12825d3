package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"

	"anneal/internal/source"
)

func fromCloudsFile(name string) (Credentials, error) {
	path, err := findCloudsFile()
	if err != nil {
		return Credentials{}, fmt.Errorf("cloud %q: %w", name, err)
	}
	// clouds.Parse drops the overrides, and panics on an entry with no auth.
	settings, err := readSettings(path, name)
	if err != nil {
		return Credentials{}, err
	}
	c, err := parse(settings, clouds.WithCloudName(name), clouds.WithLocations(path))
	if err != nil {
		return Credentials{}, fmt.Errorf("cloud %q in %s: %w", name, path, err)
	}
	return c, nil
}

func findCloudsFile() (string, error) {
	home, _ := os.UserHomeDir() // with none, the other places remain
	places := []string{
		"clouds.yaml",
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "openstack", "clouds.yaml"),
		"/etc/openstack/clouds.yaml",
	}
	if path := os.Getenv("OS_CLIENT_CONFIG_FILE"); path != "" {
		places = []string{path}
	}
	for _, path := range places {
		for _, spelling := range []string{path, strings.TrimSuffix(path, ".yaml") + ".yml"} {
			if _, err := os.Stat(spelling); err == nil {
				return spelling, nil
			}
		}
	}
	return "", fmt.Errorf("there is no %s: write one, or set OS_CLIENT_CONFIG_FILE", strings.Join(places, " or "))
}

// readSettings returns the top-level settings of an entry, with those of the
// secure.yaml beside it on top.
func readSettings(path, name string) (map[string]any, error) {
	entries, err := readEntries(path)
	if err != nil {
		return nil, err
	}
	settings := entries[name]
	if settings == nil {
		hint := source.Suggest(name, slices.Collect(maps.Keys(entries)))
		return nil, fmt.Errorf("%s has no cloud %q; %s", path, name, cmp.Or(hint, "add it under clouds"))
	}
	secure, err := readEntries(filepath.Join(filepath.Dir(path), "secure.yaml"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	maps.Copy(settings, secure[name])
	if _, ok := settings["auth"].(map[string]any); !ok {
		return nil, fmt.Errorf("cloud %q in %s has no auth section: add one with auth_url and the credentials", name, path)
	}
	return settings, nil
}

func readEntries(path string) (map[string]map[string]any, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, mistakes := source.Parse(path, data)
	if mistakes.HasErrors() {
		return nil, mistakes
	}
	entries := map[string]map[string]any{}
	for name, entry := range file.Get("clouds").Value().All() {
		entries[name] = map[string]any{}
		for key, setting := range entry.All() {
			entries[name][key] = setting.Native()
		}
	}
	return entries, nil
}
