package view

import (
	"strings"
	"testing"

	"anneal/internal/provider/openstack"
)

func TestDoctorTellsEachErrorOnce(t *testing.T) {
	var out strings.Builder
	Doctor(&out, openstack.Report{Unread: []openstack.Unread{
		{What: "Nova's quotas", Error: "no answer in 10s"}, {What: "external networks", Error: "403"}, {What: "zones", Error: "no answer in 10s"},
	}})
	if got := out.String(); strings.Count(got, "no answer") != 1 || !strings.Contains(got, "Nova's quotas, zones") || !strings.Contains(got, "403") {
		t.Error(got)
	}
}
