- input: |
    1 2.5 -3 7(uint8) 4(uint64) null(int64) null "5" 1h
  queries:
    yield this+1: |
      2
      3.5
      -2
      8
      5
      null(int64)
      null(int64)
      error("incompatible types")
      1h1ns
    yield this*2.: |
      2.
      5.
      -6.
      14.
      8.
      null(float64)
      null(float64)
      error("incompatible types")
      7200000000000.
    head 8 | yield 7/this: |
      7
      2.8
      -2
      1
      1
      null(int64)
      null(int64)
      error("incompatible types")
    yield 7%this: |
      0
      error("type float64 incompatible with '%' operator")
      1
      0
      3
      null(int64)
      null(int64)
      error("incompatible types")
      7ns
    yield -this: |
      -1
      -2.5
      3
      -7(int8)
      -4
      null(int64)
      null
      error({message:"type incompatible with unary '-' operator",on:"5"})
      -1h
    head 8 | yield this>2: |
      false
      true
      false
      true
      true
      false
      false
      false
    yield this==null: |
      false
      false
      false
      false
      false
      true
      true
      false
      false
    yield this+"s": |
      error("incompatible types")
      error("incompatible types")
      error("incompatible types")
      error("incompatible types")
      error("incompatible types")
      error("incompatible types")
      "s"
      "5s"
      error("incompatible types")
    'yield this>0 ? "up" : "down"': |
      "up"
      "up"
      "down"
      "up"
      "up"
      "down"
      "down"
      "down"
      "up"
    'yield this ? 1 : 2': |
      error({message:"?-operator: bool predicate required",on:1})
      error({message:"?-operator: bool predicate required",on:2.5})
      error({message:"?-operator: bool predicate required",on:-3})
      error({message:"?-operator: bool predicate required",on:7(uint8)})(error({message:string,on:uint8}))
      error({message:"?-operator: bool predicate required",on:4(uint64)})(error({message:string,on:uint64}))
      error({message:"?-operator: bool predicate required",on:null(int64)})
      2
      error({message:"?-operator: bool predicate required",on:"5"})
      error({message:"?-operator: bool predicate required",on:1h})
    yield [this,1]: |
      [1,1]
      [2.5,1]
      [-3,1]
      [7(uint8),1]
      [4(uint64),1]
      [null(int64),1]
      [null(int64),1]
      ["5",1]
      [1h,1]
    yield |[this,1]|: |
      |[1]|
      |[1,2.5]|
      |[1,-3]|
      |[7(uint8),1]|
      |[4(uint64),1]|
      |[null(int64),1]|
      |[null(int64),1]|
      |[1,"5"]|
      |[1,1h]|
    yield |{this:1}|: |
      |{1:1}|
      |{2.5:1}|
      |{-3:1}|
      |{7(uint8):1}|
      |{4(uint64):1}|
      |{null(int64):1}|
      |{null:1}|
      |{"5":1}|
      |{1h:1}|
    yield f"<{this}>": |
      "<1>"
      "<2.5>"
      "<-3>"
      "<7>"
      "<4>"
      "<>"
      "<>"
      "<5>"
      "<1h>"
- input: |
    {a:1,b:1.}
    {a:-1,b:18446744073709551615(uint64)}
    {a:"x",b:"x"}
    {a:null,b:null(ip)}
    {a:[1],b:[1]}
    {a:{x:1},b:{x:2}}
    {a:1,b:"1"}
    {a:1}
    {a:error("e"),b:1}
  queries:
    yield a==b: |
      true
      false
      true
      false
      true
      false
      false
      error("missing")
      error("e")
    yield a!=b: |
      false
      true
      false
      true
      false
      true
      true
      error("missing")
      error("e")
    yield a in b: |
      true
      false
      true
      false
      true
      false
      false
      error("missing")
      error("e")
    yield a in [1,"x",null,[1]]: |
      true
      false
      true
      true
      true
      false
      true
      true
      error("e")
    yield a+b: |
      2.
      error("integer overflow: uint64 value too large for int64")
      "xx"
      error("type ip incompatible with '+' operator")
      error("type [int64] incompatible with '+' operator")
      error("type {x:int64} incompatible with '+' operator")
      error("incompatible types")
      error("missing")
      error("e")
- input: |
    {t:2024-01-01T00:00:00Z,d:1h}
    {t:-7,d:2}
  queries:
    yield t+d,t-d,t-t,d*2: |
      2024-01-01T01:00:00Z
      54y12d23h
      0s
      2h
      -5
      -9
      0
      4
    yield t/d,t%d: |
      1970-01-01T00:00:00.000473352Z
      1970-01-01T00:00:00Z
      -3
      -1
- input: |
    {k:"a",xs:[3,1,2],r:{p:1,q:{s:2,t:3}}}
    {k:"b",xs:[],r:{p:2}}
    {k:"c",xs:[5,"five",5],r:null}
    {k:"d"}
  queries:
    yield xs[0],xs[-1],xs[9]: |
      3
      2
      error("missing")
      error("missing")
      error("missing")
      error("missing")
      5
      5
      error("missing")
      error("missing")
      error("missing")
      error("missing")
    yield xs[1:],xs[:-1]: |
      [1,2]
      [3,1]
      []
      []
      ["five",5]
      [5,"five"]
      error("missing")
      error("missing")
    yield k[0:1]: |
      "a"
      "b"
      "c"
      "d"
    yield r["p"],this[k]: |
      1
      error("missing")
      2
      error("missing")
      error("missing")
      error("missing")
      error("missing")
      error("missing")
    yield r.q.s: |
      2
      error("missing")
      error("missing")
      error("missing")
    yield xs[k]: |
      error({message:"index is not an integer",on:"a"})
      error({message:"index is not an integer",on:"b"})
      error({message:"index is not an integer",on:"c"})
      error("missing")
    yield {k,...r,p:0}: |
      {k:"a",p:0,q:{s:2,t:3}}
      {k:"b",p:0}
      {k:"c",p:0}
      {k:"d",p:0}
    yield [...xs,k]: |
      [3,1,2,"a"]
      ["b"]
      [5,"five",5,"c"]
      ["d"]
    yield |{"a":1,"c":2}|[k]: |
      1
      error("missing")
      2
      error("missing")
    'func double(x): (x+x) yield map(xs,double)': |
      [6,2,4]
      []
      [10,"fivefive",10]
      error("missing")
    const n=1+1 yield n*2 | head n: |
      4
      4
    type port=uint16 yield <port>(80) | head 1: |
      80(port=uint16)
- input: |
    0 1 5 20
  queries:
    'func fact(n): (n<=1 ? 1 : n*fact(n-1)) yield fact(this)': |
      1
      1
      120
      2432902008176640000
    'func even(n): (n==0 ? true : odd(n-1)) func odd(n): (n==0 ? false : even(n-1)) where even(this)': |
      0
      20
    'op above(limit): (where this>limit) above(1)': |
      5
      20
    assert this<10: |
      0
      1
      5
      error({message:"assertion failed",expr:"this<10",on:20})
    yield {n:count(),total:sum(this),seen:collect(this),most:max(this) where this<10}: |
      {n:1(uint64),total:0,seen:[0],most:0}
      {n:2(uint64),total:1,seen:[0,1],most:1}
      {n:3(uint64),total:6,seen:[0,1,5],most:5}
      {n:4(uint64),total:26,seen:[0,1,5,20],most:5}
    yield {a:avg(this),u:union(this%2),d:dcount(this%2),f:any(this)}: |
      {a:0.,u:|[0]|,d:1(uint64),f:0}
      {a:0.5,u:|[0,1]|,d:2(uint64),f:0}
      {a:2.,u:|[0,1]|,d:2(uint64),f:0}
      {a:6.5,u:|[0,1]|,d:2(uint64),f:0}
- input: |
    {k:"a"} {k:null(string)} {k:"z"} {k:"a"}
  queries:
    yield {a:1,"":"b"}[k]: |
      1
      "b"
      error("missing")
      1
    yield |{"z":1,"a":2}|[k]: |
      2
      error("missing")
      1
      2
