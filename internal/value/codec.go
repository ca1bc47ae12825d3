package value

import "encoding/json"

// Encode returns plain Go data, such as a struct with JSON tags, as a value.
// What JSON cannot hold is a programming error.
func Encode(x any) Value {
	data, err := json.Marshal(x)
	if err != nil {
		panic(err)
	}
	v, err := ParseJSON(data)
	if err != nil {
		panic(err)
	}
	return v
}

// Decode is the reverse of Encode. It reveals secrets, and takes an unknown for null.
func Decode[T any](v Value) (decoded T, err error) {
	data, err := json.Marshal(v.Native())
	if err == nil {
		err = json.Unmarshal(data, &decoded)
	}
	return decoded, err
}
