# Where zq's answer is wrong. docs/zq-differences.md lists these.
- input: |
    {k:1,v:7} {k:1,v:18446744073709551615(uint64)}
    {k:2,v:-7} {k:2,v:9(uint64)}
    {k:3,v:18446744073709551615(uint64)}
  queries:
    min(v),max(v) by k: |
      {k:1,min:7.,max:1.8446744073709552e+19}
      {k:2,min:-7,max:9}
      {k:3,min:18446744073709551615(uint64),max:18446744073709551615(uint64)}
    k==1 | sum(v): |
      1.8446744073709552e+19
- input: |
    80(port=uint16) 80. 443(port=uint16) "P"
  queries:
    switch this (case 80 => yield "web" default => pass): |
      "web"
      "web"
      443(port=uint16)
      "P"
- input: |
    {x:[1]} {x:|[2]|}
  queries:
    fuse: |
      {x:[1]}
      {x:[2]}
    head 1 | yield x[1:], <(int64,int64)>, grok("%{WORD}","a"): |
      []
      <int64>
      {}
- input: |
    {a:2.,b:NaN} {a:NaN,b:2.} {a:1.,b:2.}
  queries:
    yield a<b: |
      false
      false
      true
    min(a): |
      NaN
- input: |
    null({a:int64})
  queries:
    put b:=1: |
      {a:null(int64),b:1}
- input: |
    {p:80(port=uint16),n:5(uint64),f:1.5(float32)}
  queries:
    yield string(p), f"{n} at {f}": |
      "80"
      "5 at 1.5"
- input: |
    {a:[{n:"1",x:1},{n:"2",y:1}]}
  queries:
    "yield shape(this,<{a:[{n:int64}]}>), crop(a,<[{n:int64}]>), fill(a,<[{x:int64}]>)": |
      {a:[{n:1,x:1},{n:2,y:1}]}
      [{n:"1"},{n:"2"}]
      [{n:"1",x:1},{n:"2",y:1,x:null(int64)}]
- input: |
    [1,"a",null]
  queries:
    "yield this[:1], this[1:], [...this,2]": |
      [1]
      ["a",null(string)]
      [1,"a",null,2]
