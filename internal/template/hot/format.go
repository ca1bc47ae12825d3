package hot

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // so that a time zone is valid on every machine or on none

	"anneal/internal/value"
)

type format struct {
	description string
	valid       func(string) bool
}

// formats holds the custom constraints that need no cloud.
var formats = map[string]format{
	"ip_addr":         {"an IP address", isAddress},
	"net_cidr":        {"a network such as 10.0.0.0/24", isNetwork},
	"ip_or_cidr":      {"an IP address or a network", func(s string) bool { return isAddress(s) || isNetwork(s) }},
	"mac_addr":        {"a MAC address", macAddress.MatchString},
	"dns_name":        {"a DNS name in lower case", orEmpty(isDNSName)},
	"rel_dns_name":    {"a DNS name in lower case with no dot at the end", orEmpty(isRelativeDNSName)},
	"dns_domain":      {"a DNS name in lower case with a dot at the end", orEmpty(isDNSDomain)},
	"iso_8601":        {"a time such as 2030-01-31T12:00:00Z", isTime},
	"expiration":      {"a time in the future, such as 2099-01-31T12:00:00Z", orEmpty(isFuture)},
	"json_string":     {"JSON", orEmpty(func(s string) bool { return json.Valid([]byte(s)) })},
	"timezone":        {"a time zone such as Europe/Paris", orEmpty(isTimeZone)},
	"cron_expression": {"a cron expression such as \"0 3 * * 1-5\"", orEmpty(isCron)},
}

func formatTest(name value.Value, _ string) (test, error) {
	f, ok := formats[name.Str()]
	if !ok {
		return nil, errors.New("its argument must be a name, such as nova.flavor")
	}
	return eachItem(func(v value.Value) error {
		if !f.valid(value.Text(v)) {
			return fmt.Errorf("%s is not %s", v, f.description)
		}
		return nil
	}), nil
}

func orEmpty(valid func(string) bool) func(string) bool {
	return func(s string) bool { return s == "" || valid(s) }
}

func isAddress(s string) bool {
	address, err := netip.ParseAddr(s)
	return err == nil && address.Zone() == ""
}

func isNetwork(s string) bool {
	_, err := netip.ParsePrefix(s)
	return err == nil
}

var (
	macAddress = regexp.MustCompile(strings.ReplaceAll(
		`^(H{1,2}(:H{1,2}){5}|H{1,2}(-H{1,2}){5}|H{1,4}((:H{1,4}){2}|(-H{1,4}){2}|(\.H{1,4}){2})|H{5,6}[-:]H{5,6}|H{11,12})$`,
		"H", "[[:xdigit:]]"))
	dnsName    = regexp.MustCompile(`^([a-z\d]([a-z\d-]{0,61}[a-z\d])?(\.|$))+$`)
	numericTLD = regexp.MustCompile(`\.\d+\.$`)
)

const longestDNSName = 255

func isDNSName(s string) bool {
	return len(strings.TrimSuffix(s, ".")) <= longestDNSName && dnsName.MatchString(s) && !numericTLD.MatchString(s)
}

func isDNSDomain(s string) bool { return isDNSName(s) && strings.HasSuffix(s, ".") }

// isRelativeDNSName leaves room for the shortest domain.
func isRelativeDNSName(s string) bool {
	return isDNSName(s) && !strings.HasSuffix(s, ".") && len(s) <= longestDNSName-len(".a.")
}

// parseTime reads ISO 8601 at any precision, in UTC if it names no zone.
func parseTime(s string) (time.Time, bool) {
	layouts := []string{"2006", "2006-1"}
	for _, date := range []string{"2006-1-2", "20060102"} {
		layouts = append(layouts, date)
		for _, clock := range []string{"T15", "T15:04", "T1504", "T15:04:05", "T150405"} {
			for _, zone := range []string{"", "Z07", "Z0700", "Z07:00"} {
				layouts = append(layouts, date+clock+zone)
			}
		}
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, strings.Replace(s, " ", "T", 1)); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

func isTime(s string) bool {
	_, ok := parseTime(s)
	return ok
}

func isFuture(s string) bool {
	t, ok := parseTime(strings.TrimSpace(s))
	return ok && t.After(time.Now())
}

func isTimeZone(s string) bool {
	_, err := time.LoadLocation(s)
	return err == nil && s != "Local" || strings.EqualFold(s, "UTC")
}
