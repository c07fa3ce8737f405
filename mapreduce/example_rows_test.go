package mapreduce_test

import (
	"fmt"
	"iter"
	"time"

	"github.com/muster-mr/muster/mapreduce"
	"github.com/muster-mr/muster/mapreduce/decimal"
)

func ExampleRows() {
	type order struct {
		Country, Product string
		Price            decimal.Number `muster:"unit price"`
		Refunded         *time.Time
	}
	type item struct{ Country, Product string }
	type sales struct {
		Orders  int
		Revenue decimal.Number
	}
	revenue := &mapreduce.Job[item, sales]{
		Name: "revenue",
		Map: func(t *mapreduce.Task, _ iter.Seq[[]byte], emit func(item, sales)) error {
			for o := range mapreduce.Rows[order](t) {
				if o.Refunded == nil {
					emit(item{o.Country, o.Product}, sales{1, o.Price})
				}
			}
			return nil
		},
		Combine: func(a, b sales) sales { return sales{a.Orders + b.Orders, a.Revenue.Add(b.Revenue)} },
	}
	output, _, err := revenue.Try(`product,country,unit price,refunded
tea,PE,0.10,
tea,NO,3,
tea,PE,0.20,
tea,NO,4,2024-05-06
`, "mapreduce.job.outputformat.class=csv")
	fmt.Print(output, err)
	// Output:
	// Country,Product,Orders,Revenue
	// NO,tea,1,3
	// PE,tea,2,0.30
	// <nil>
}
