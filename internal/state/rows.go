package state

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"anneal/internal/value"
)

// These types are version 1 of the export format, which every later anneal must read.
// A field with a tag is the column of that name. Nothing in them is ever unsealed.

type stackRow struct {
	ID           string       `json:"id"`
	Provider     string       `json:"provider"`
	Project      string       `json:"project"`
	Region       string       `json:"region"`
	Name         string       `json:"name"`
	Action       Action       `json:"action"`
	Outcome      Outcome      `json:"outcome"`
	Reason       string       `json:"reason"`
	Description  string       `json:"description"`
	Revision     int          `json:"revision"`
	GoodRevision int          `json:"good_revision"`
	NextObject   int64        `json:"next_object"`
	CreatedAt    moment       `json:"created_at"`
	UpdatedAt    moment       `json:"updated_at"`
	Parameters   embeddedJSON `json:"parameters"`
	Outputs      embeddedJSON `json:"outputs"`
	Exports      embeddedJSON `json:"exports"`
	Imports      embeddedJSON `json:"imports"`
	FedBy        embeddedJSON `json:"fed_by"`
	Settings     embeddedJSON `json:"settings"`
}

type revisionRow struct {
	Number     int    `json:"number"`
	CreatedAt  moment `json:"created_at"`
	Automatic  bool   `json:"automatic"`
	Definition []byte `json:"definition"`
}

type objectRow struct {
	Key       int64        `json:"key"`
	Address   string       `json:"address"`
	Type      string       `json:"type"`
	Form      Form         `json:"form"`
	ID        string       `json:"id"`
	Name      string       `json:"name"`
	Marker    string       `json:"marker"`
	Zone      string       `json:"zone"`
	Phase     Phase        `json:"phase"`
	Fault     string       `json:"fault"`
	Unhealthy string       `json:"unhealthy"`
	OnDelete  string       `json:"on_delete"`
	Copy      string       `json:"copy"`
	CreatedAt moment       `json:"created_at"`
	DependsOn embeddedJSON `json:"depends_on"`
	Unsettled embeddedJSON `json:"unsettled"`
	Body      embeddedJSON `json:"body"`
}

type eventRow struct {
	Time    moment `json:"time"`
	Address string `json:"address"`
	Type    string `json:"type"`
	ID      string `json:"id"`
	Action  string `json:"action"`
	Outcome string `json:"outcome"`
	Message string `json:"message"`
}

type statusRow struct {
	Address  string       `json:"address"`
	Type     string       `json:"type"`
	Action   string       `json:"action"`
	Outcome  string       `json:"outcome"`
	Reason   string       `json:"reason"`
	Awaiting string       `json:"awaiting"`
	Hook     string       `json:"hook"`
	Needs    embeddedJSON `json:"needs"`
	Time     moment       `json:"time"`
}

type operationRow struct {
	Action     Action       `json:"action"`
	Request    embeddedJSON `json:"request"`
	Begun      bool         `json:"begun"`
	Cancel     string       `json:"cancel"`
	Attempts   int          `json:"attempts"`
	Definition []byte       `json:"definition"`
}

type signalRow struct {
	Receiver string `json:"receiver"`
	Name     string `json:"name"`
	Body     []byte `json:"body"`
}

type memoRow struct {
	Object string `json:"object"`
	Text   string `json:"text"`
	Since  moment `json:"since"`
	Until  moment `json:"until"`
}

type documentRow struct {
	ID        string `json:"id"`
	Provider  string `json:"provider"`
	Project   string `json:"project"`
	Region    string `json:"region"`
	Kind      string `json:"kind"`
	Server    string `json:"server"`
	CreatedAt moment `json:"created_at"`
	UpdatedAt moment `json:"updated_at"`
	Body      []byte `json:"body"`
}

// moment is microseconds in a column, and RFC 3339 in an export.
type moment int64

func (m moment) MarshalText() ([]byte, error) { return time.UnixMicro(int64(m)).UTC().MarshalText() }

func (m *moment) UnmarshalText(text []byte) error {
	var t time.Time
	err := t.UnmarshalText(text)
	*m = moment(t.UnixMicro())
	return err
}

// embeddedJSON is text in a column, and part of the document in an export.
type embeddedJSON string

func (e embeddedJSON) MarshalJSON() ([]byte, error) { return []byte(e), nil }

func (e *embeddedJSON) UnmarshalJSON(text []byte) error {
	*e = embeddedJSON(text)
	return nil
}

func (e embeddedJSON) decode(into any) error { return json.Unmarshal([]byte(e), into) }

// keys returns those of a map.
func (e embeddedJSON) keys() []string {
	v, _ := value.ParseJSON([]byte(e)) // what is not JSON has none
	return v.Keys()
}

// table is the part of a table that an export holds.
type table struct {
	name, order string
	columns     []string
}

func tableOf[Row any](name, order string) table {
	t := table{name: name, order: order}
	for field := range reflect.TypeFor[Row]().Fields() {
		t.columns = append(t.columns, field.Tag.Get("json"))
	}
	return t
}

var (
	stackTable     = tableOf[stackRow]("stacks", "name, provider, project, region")
	revisionTable  = tableOf[revisionRow]("revisions", "number")
	objectTable    = tableOf[objectRow]("objects", "key")
	eventTable     = tableOf[eventRow]("events", "key")
	statusTable    = tableOf[statusRow]("statuses", "time, address")
	operationTable = tableOf[operationRow]("operations", "key")
	signalTable    = tableOf[signalRow]("signals", "key")
	memoTable      = tableOf[memoRow]("memos", "object")
	documentTable  = tableOf[documentRow]("documents", "created_at, id")

	exportedTables = []table{stackTable, revisionTable, objectTable, eventTable, statusTable, operationTable, signalTable, memoTable, documentTable}
)

func (t table) columnList() string { return strings.Join(t.columns, ", ") }

// fieldsOf returns a pointer to each field of the row that is pointed at.
func fieldsOf(row any) (fields []any) {
	for _, field := range reflect.ValueOf(row).Elem().Fields() {
		fields = append(fields, field.Addr().Interface())
	}
	return fields
}

func selectRows[Row any](ctx context.Context, s *Store, t table, where string, args ...any) ([]Row, error) {
	rows, err := query(ctx, s, func(rows *sql.Rows) (row Row, _ error) {
		err := rows.Scan(fieldsOf(&row)...)
		return row, err
	}, `SELECT `+t.columnList()+` FROM `+t.name+` `+where+` ORDER BY `+t.order, args...)
	return append([]Row{}, rows...), unreadable(err)
}

// insertRows adds rows in their order. Those that belong to a stack are given its key.
func insertRows[Row any](ctx context.Context, s *Store, t table, rows []Row, stack ...any) error {
	var places []string
	for i := range len(t.columns) + len(stack) {
		places = append(places, fmt.Sprint("$", i+1))
	}
	insert, err := s.db.PrepareContext(ctx, `INSERT INTO `+t.name+` (`+t.columnList()+strings.Repeat(", stack", len(stack))+`) VALUES (`+strings.Join(places, ", ")+`)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for _, row := range rows {
		args := fieldsOf(&row)
		for i, field := range args { // PostgreSQL's driver would take a moment for text
			if args[i], err = driver.DefaultParameterConverter.ConvertValue(field); err != nil {
				return err
			}
		}
		if _, err := insert.ExecContext(ctx, storable(append(args, stack...))...); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
	}
	return nil
}
