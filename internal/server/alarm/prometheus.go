package alarm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"anneal/internal/provider/openstack"
)

// Prometheus is where the samples come from.
type Prometheus struct {
	URL *url.URL

	// ByAddress lets a series with no server_id label stand for the server at its instance's
	// address. Projects may use the same private addresses, so that is for one project only.
	ByAddress bool
}

// meter is how to ask each exporter. $S selects the servers. Each query gives nothing once a series has gone stale.
type meter struct {
	node, ceilometer string
	perCore          bool // Ceilometer's figure is a sum over the server's cores
}

func counted(metric, labels string) string {
	series := metric + "{" + labels + ",$S}"
	return "(irate(" + series + "[5m]) and " + series + ")"
}

const (
	byServer      = " by (server_id, instance) "
	realInterface = `device!~"lo|veth.*|docker.*|br-.*|cni.*|cali.*|flannel.*"`
)

var meters = map[string]meter{
	"cpu_util": {
		node: "100 * (1 - avg" + byServer + counted("node_cpu_seconds_total", `mode="idle"`) + ")",
		// The counter moves only when Ceilometer polls, by default every five minutes. While it stands still there is no news.
		ceilometer: "max by (resource) (deriv(ceilometer_cpu{$S}[10m]) > 0 and ceilometer_cpu{$S} unless resets(ceilometer_cpu{$S}[10m]) > 0) / 1e7",
		perCore:    true,
	},
	"memory.usage": {
		node:       "max" + byServer + "(node_memory_MemTotal_bytes{$S} - node_memory_MemAvailable_bytes{$S}) / 1048576",
		ceilometer: "max by (resource) (ceilometer_memory_usage{$S})",
	},
	"network.incoming.bytes.rate": {node: "sum" + byServer + counted("node_network_receive_bytes_total", realInterface)},
	"network.outgoing.bytes.rate": {node: "sum" + byServer + counted("node_network_transmit_bytes_total", realInterface)},
}

type sample struct {
	time  time.Time
	value float64
}

// window is the times to ask about: each step back from its end.
type window struct {
	end          time.Time
	length, step time.Duration
}

func anyOf(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(text)
	}
	return "(" + strings.Join(quoted, "|") + ")"
}

// samples returns each server's, oldest first, from the first source that has any for it.
func (p Prometheus) samples(ctx context.Context, name string, servers []openstack.Running, w window) (map[string][]sample, error) {
	var ids, addresses []string
	owners, cores := map[string]string{}, map[string]float64{}
	for _, s := range servers {
		ids, addresses, cores[s.ID] = append(ids, s.ID), append(addresses, s.Addresses...), float64(s.Cores)
		for _, address := range s.Addresses {
			owners[address] = s.ID
		}
	}
	type source struct{ query, selector string }
	m := meters[name]
	sources := []source{{m.node, "server_id=~" + strconv.Quote(anyOf(ids))}}
	if p.ByAddress && addresses != nil {
		sources = append(sources, source{m.node, `server_id="",instance=~` + strconv.Quote(`\[?`+anyOf(addresses)+`\]?:\d+`)})
	}
	if m.ceilometer != "" {
		sources = append(sources, source{m.ceilometer, "resource=~" + strconv.Quote(anyOf(ids))})
	}

	found := map[string][]sample{}
	for _, from := range sources {
		all, err := p.ask(ctx, strings.ReplaceAll(from.query, "$S", from.selector), w)
		if err != nil {
			return nil, err
		}
		for _, s := range all {
			host, _, _ := net.SplitHostPort(s.Metric["instance"])
			id, divisor := cmp.Or(s.Metric["server_id"], s.Metric["resource"], owners[host]), 1.0
			if from.query == m.ceilometer && m.perCore {
				divisor = cores[id]
			}
			if read := s.samples(divisor); len(read) > len(found[id]) {
				found[id] = read
			}
		}
		if !slices.ContainsFunc(ids, func(id string) bool { return found[id] == nil }) {
			break
		}
	}
	return found, nil
}

type series struct {
	Metric map[string]string
	Values [][2]any // seconds since 1970, and a number as text
}

func (s series) samples(divisor float64) (read []sample) {
	for _, point := range s.Values {
		seconds, _ := point[0].(float64)
		text, _ := point[1].(string)
		if v, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(v/divisor) && !math.IsInf(v/divisor, 0) {
			read = append(read, sample{time.UnixMilli(int64(math.Round(seconds * 1000))), v / divisor})
		}
	}
	return read
}

func (p Prometheus) ask(ctx context.Context, query string, w window) ([]series, error) {
	const mostReply = 64 << 20
	form := url.Values{
		"query": {query}, "step": {fmt.Sprint(w.step.Seconds())}, "end": {fmt.Sprint(w.end.Unix())},
		"start": {fmt.Sprint(w.end.Add(-(w.length - 1).Truncate(w.step)).Unix())},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.URL.JoinPath("api/v1/query_range").String(), strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var reply struct {
		Status, Error string
		Data          struct{ Result []series }
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, mostReply)).Decode(&reply); err != nil || reply.Status != "success" {
		return nil, fmt.Errorf("%s answers %s, and no result: %s", p.URL.Redacted(), response.Status, reply.Error)
	}
	return reply.Data.Result, nil
}
