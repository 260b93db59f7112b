package bench

import "github.com/holdfast-gateway/holdfast/internal/bench/gauge"

// Course is how something went over a soak.
type Course string

// The courses.
const (
	// Flat ends within a tenth of where it began, or lower.
	Flat Course = "flat"
	// LevelsOff rose, but from the third quarter to the last at no more than half its mean pace.
	LevelsOff Course = "levels off"
	Grows     Course = "grows"
)

// Trend is one thing that a soak watches.
type Trend struct {
	Name string `json:"name"`
	Unit string `json:"unit"`
	// Quarters has the median of each quarter of the soak.
	Quarters [4]float64 `json:"quarters"`
	Course   Course     `json:"course"`
}

func trendsOf(readings []Reading) []Trend {
	var memory, heap, goroutines, files, disk []float64
	for _, r := range readings {
		memory, heap = append(memory, r.MemoryMiB), append(heap, r.HeapMiB)
		goroutines = append(goroutines, r.Goroutines)
		files, disk = append(files, r.Files), append(disk, r.DiskMiB)
	}
	return []Trend{
		trendOf("memory", "MiB", memory), trendOf("live heap", "MiB", heap), trendOf("goroutines", "", goroutines),
		trendOf("file descriptors", "", files), trendOf("disk use", "MiB", disk),
	}
}

func trendOf(name, unit string, values []float64) Trend {
	t := Trend{Name: name, Unit: unit, Course: Grows}
	for i := range t.Quarters {
		t.Quarters[i] = gauge.Quantile(values[i*len(values)/4:(i+1)*len(values)/4], 0.5)
	}
	first, third, last := t.Quarters[0], t.Quarters[2], t.Quarters[3]
	switch rise := last - first; {
	case rise <= first/10:
		t.Course = Flat
	case last-third <= rise/3/2:
		t.Course = LevelsOff
	}
	return t
}
