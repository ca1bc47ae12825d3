package s3

import "testing"

func TestABucketsDomainIsThatOfItsPartition(t *testing.T) {
	for region, want := range map[string]string{
		"us-east-1": "amazonaws.com", "us-gov-west-1": "amazonaws.com", "cn-north-1": "amazonaws.com.cn",
		"eusc-de-east-1": "amazonaws.eu", "us-iso-east-1": "c2s.ic.gov",
	} {
		if got := domainOf(region); got != want {
			t.Errorf("%s: got %q, want %q", region, got, want)
		}
	}
}
