// Package function answers HTTP requests.
package function

import (
	"io"
	"net/http"
)

// Function holds what requests share, such as a database connection.
type Function struct{}

// New is called once, when the process starts.
func New() *Function {
	return &Function{}
}

// Handle echoes the request's body, or greets if there is none.
// It is called from many goroutines at once.
func (f *Function) Handle(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, "cannot read the body: "+err.Error(), http.StatusBadRequest)
		return
	}
	if len(body) == 0 {
		io.WriteString(w, "Hello from go\n")
		return
	}
	if contentType := r.Header.Get("Content-Type"); contentType != "" {
		w.Header().Set("Content-Type", contentType)
	}
	w.Write(body)
}
