package view

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"anneal/internal/provider/aws"
	"anneal/internal/provider/openstack"
)

// Doctor prints what a cloud offers. A section with nothing to say is left out.
func Doctor(w io.Writer, r openstack.Report) {
	table(w, [][]string{
		{"Logged in at", r.Login.AuthURL},
		{"User", fmt.Sprintf("%s (roles: %s)", r.Login.User, strings.Join(r.Login.Roles, ", "))},
		{"Project", fmt.Sprintf("%s (%s)", r.Login.Project, r.Login.ProjectID)},
		{"Region", r.Login.Region},
		{"Interface", r.Login.Interface},
	})
	doctorServices(w, r.Services)
	doctorSection(w, "Zones", r.Zones, func(zone openstack.Zone) []string {
		if !zone.Available {
			return []string{zone.Name, "not available"}
		}
		return []string{zone.Name}
	})
	doctorSection(w, "External networks", r.ExternalNetworks, func(network openstack.Network) []string { return []string{network.Name, network.ID} })
	doctorSection(w, "Quota left", r.Quotas, func(quota openstack.Quota) []string {
		if quota.Limit == nil {
			return []string{quota.Service, quota.Unit, "no limit"}
		}
		return []string{quota.Service, quota.Unit, fmt.Sprintf("%d of %d", *quota.Left, *quota.Limit)}
	})
	doctorLimitations(w, r.Limitations)
	doctorSection(w, "Could not be read", byError(r.Unread), func(unread openstack.Unread) []string { return []string{unread.What, unread.Error} })
}

// byError tells each error once, with all that it kept from being read.
func byError(unread []openstack.Unread) (merged []openstack.Unread) {
	for _, u := range unread {
		if i := slices.IndexFunc(merged, func(m openstack.Unread) bool { return m.Error == u.Error }); i >= 0 {
			merged[i].What += ", " + u.What
		} else {
			merged = append(merged, u)
		}
	}
	return merged
}

// AWSDoctor prints what an AWS account offers.
func AWSDoctor(w io.Writer, r aws.Report) {
	table(w, [][]string{{"Account", r.Account}, {"Logged in as", r.Identity}, {"Region", r.Region}, {"Endpoint", cmp.Or(r.Endpoint, "AWS's own")}})
	alone := func(text string) []string { return []string{text} }
	doctorSection(w, "Zones", r.Zones, alone)
	doctorSection(w, "Could not be read", r.Problems, alone)
}

func doctorSection[T any](w io.Writer, title string, items []T, row func(T) []string) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintln(w, "\n"+strong.Render(title))
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = append([]string{""}, row(item)...)
	}
	table(w, rows)
}

func doctorServices(w io.Writer, services []openstack.Service) {
	doctorSection(w, "Services", services, func(s openstack.Service) []string {
		if s.URL == "" {
			return []string{s.Name, "missing"}
		}
		status, origin := "answers", "from "+s.Source
		if !s.Answers {
			status = "fails"
		}
		if s.VersionAdded {
			origin += ", version filled in"
		}
		return []string{s.Name, status, s.URL, origin, versionsOf(s)}
	})
	if slices.ContainsFunc(services, func(s openstack.Service) bool { return s.URL == "" }) {
		fmt.Fprintln(w, "  "+faint.Render("If the cloud has a missing one, give its URL in clouds.yaml, as with dns_endpoint_override."))
	}
	for _, s := range services {
		if s.Error != "" && s.URL != "" { // why one is missing is told with what that rules out
			fmt.Fprintln(w, "  "+bad.Render(oneLine(s.Error)))
		}
	}
}

func versionsOf(s openstack.Service) string {
	const few = 3
	text := strings.Join(s.Versions, ", ")
	if len(s.Versions) > few {
		text = s.Versions[0] + " to " + s.Versions[len(s.Versions)-1]
	}
	if s.MaxMicroversion != "" {
		text += fmt.Sprintf("; microversions %s to %s", s.MinMicroversion, s.MaxMicroversion)
	}
	return text
}

// doctorLimitations gives each reason once, with all that it rules out.
func doctorLimitations(w io.Writer, limitations []openstack.Limitation) {
	if len(limitations) > 0 {
		fmt.Fprintln(w, "\n"+strong.Render("What anneal cannot do here"))
	}
	limitations = slices.Clone(limitations)
	slices.SortStableFunc(limitations, func(a, b openstack.Limitation) int { return strings.Compare(a.Reason, b.Reason) })
	for i, l := range limitations {
		if i == 0 || l.Reason != limitations[i-1].Reason {
			fmt.Fprintln(w, "  "+oneLine(l.Reason)+":")
		}
		fmt.Fprintln(w, "    "+strings.TrimSpace(l.Type+"  "+l.Feature))
	}
}
