// Package awslab gives tests an AWS account on moto, a way to see all that it
// holds, and the faults of AWS that moto lacks.
//
// With ANNEAL_TEST_AWS_ACCOUNT set to an account's number, tests run in that real
// account instead, one at a time, with the SDK's usual credentials.
package awslab

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

const realAccount = "ANNEAL_TEST_AWS_ACCOUNT"

// Real reports whether the tests run against AWS itself.
func Real() bool { return os.Getenv(realAccount) != "" }

// Account is where one test works.
type Account struct {
	ID     string
	Config aws.Config // for the test's own clients, which meet no faults

	before []string
}

// NewAccount returns an account that the test has to itself, and on moto lets it run in parallel.
func NewAccount(t *testing.T) *Account {
	t.Helper()
	if Real() {
		return logIn(t)
	}
	endpoint, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL"))
	if err != nil || !net.ParseIP(endpoint.Hostname()).IsLoopback() || os.Getenv("AWS_EC2_METADATA_DISABLED") != "true" {
		t.Fatal(`there is no AWS lab: run test/lab/aws up, then eval "$(test/lab/aws env)"`)
	}
	t.Parallel()
	a := &Account{ID: fmt.Sprintf("%d", 1e11+rand.Int64N(9e11))}
	a.Config = aws.Config{
		Region: os.Getenv("AWS_REGION"), BaseEndpoint: new(endpoint.String()),
		Credentials: credentials.NewStaticCredentialsProvider(a.ID, "testing", ""),
	}
	t.Cleanup(func() { a.close(t) })
	a.before = a.inventory(t)
	return a
}

// close has the lab forget the account, unless there is a failure to look into.
func (a *Account) close(t *testing.T) {
	if t.Failed() {
		t.Logf("the lab keeps account %s", a.ID)
		return
	}
	request, err := http.NewRequestWithContext(context.Background(), http.MethodDelete, *a.Config.BaseEndpoint+"/lab-accounts/"+a.ID, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
}

func logIn(t *testing.T) *Account {
	t.Helper()
	cfg, err := config.LoadDefaultConfig(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	a := &Account{ID: os.Getenv(realAccount), Config: cfg}
	caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(t.Context(), nil)
	if err != nil || aws.ToString(caller.Account) != a.ID {
		t.Fatalf("the credentials are not those of account %s: %v", a.ID, err)
	}
	a.before = a.inventory(t)
	return a
}
