package awslab

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"
)

// newID finds the ids and names in the reply to a create, of EC2 or IAM.
var newID = regexp.MustCompile(`>((?:vpc|subnet|igw|rtb|nat|eipalloc|sg|i|vpce|acl|eni|vol)-[0-9a-f]{8,17})<|<(?:RoleName|InstanceProfileName)>([^<]+)<`)

// Lag hides each object that EC2 or IAM has just made from all calls, for a while. It
// swaps the id in the request for one that does not exist, so moto answers as AWS would.
func (i *Injected) Lag(delay time.Duration) Fault {
	var made sync.Map // id → when
	return func(call Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Service != "ec2" && call.Service != "iam" {
			return forward()
		}
		body := call.Body
		made.Range(func(id, when any) bool {
			if text := url.QueryEscape(id.(string)); time.Since(when.(time.Time)) < delay {
				body = strings.ReplaceAll(body, text, text[:len(text)-4]+"0000")
			}
			return true
		})
		if body != call.Body {
			i.Add(1)
			return send(call.Request, body)
		}
		response, err := forward()
		if err != nil || !call.Write {
			return response, err
		}
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		for _, match := range newID.FindAllStringSubmatch(string(reply), -1) {
			if isName := match[2] != ""; isName || !strings.Contains(call.Body, match[1]) && isMadeBy(call.Operation, match[1]) {
				made.LoadOrStore(match[1]+match[2], time.Now())
			}
		}
		copied := *response
		copied.Body = io.NopCloser(bytes.NewReader(reply))
		return &copied, err
	}
}

// isMadeBy leaves out the older objects that a reply mentions.
func isMadeBy(operation, id string) bool {
	return operation == "CreateVpc" || !strings.HasPrefix(id, "vpc-") && !strings.HasPrefix(id, "subnet-") && !strings.HasPrefix(id, "sg-") ||
		operation == "CreateSubnet" && strings.HasPrefix(id, "subnet-") || operation == "CreateSecurityGroup"
}
