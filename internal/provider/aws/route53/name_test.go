package route53

import "testing"

func TestCanonical(t *testing.T) {
	for name, want := range map[string]string{
		"WWW.Example.test":     "www.example.test.",
		"www.example.test.":    "www.example.test.",
		`\052.example.test.`:   "*.example.test.",
		"*.example.test":       "*.example.test.",
		"0/26.2.in-addr.arpa":  `0\05726.2.in-addr.arpa.`,
		`0\05726.2.in-addr.a.`: `0\05726.2.in-addr.a.`,
		`a\056b.test`:          `a\056b.test.`,
		`_srv.\101.test`:       "_srv.a.test.",
	} {
		if got := canonical(name); got != want {
			t.Errorf("canonical(%q) = %q, want %q", name, got, want)
		}
	}
}
