# The answers are those of zq 1.18.
- input: |
    1
    -1
    300
    1.5
    "12"
    "x"
    null
    1(uint8)
    true
    error("e")
  queries:
    yield uint8(this): |
      1(uint8)
      error({message:"cannot cast to uint8",on:-1})
      error({message:"cannot cast to uint8",on:300})
      1(uint8)
      12(uint8)
      error({message:"cannot cast to uint8",on:"x"})
      null(uint8)
      1(uint8)
      error({message:"cannot cast to uint8",on:true})
      error("e")
    yield int64(this): |
      1
      -1
      300
      1
      12
      error({message:"cannot cast to int64",on:"x"})
      null(int64)
      1
      error({message:"cannot cast to int64",on:true})
      error("e")
    yield float32(this): |
      1.(float32)
      -1.(float32)
      300.(float32)
      1.5(float32)
      12.(float32)
      error({message:"cannot cast to float32",on:"x"})
      null(float32)
      1.(float32)
      error({message:"cannot cast to float32",on:true})
      error("e")
    yield float16(this): |
      1.(float16)
      -1.(float16)
      300.(float16)
      1.5(float16)
      12.(float16)
      error({message:"cannot cast to float16",on:"x"})
      null(float16)
      1.(float16)
      error({message:"cannot cast to float16",on:true})
      error("e")
    yield bool(this): |
      true
      true
      true
      true
      error({message:"cannot cast to bool",on:"12"})
      error({message:"cannot cast to bool",on:"x"})
      null(bool)
      true
      true
      error("e")
    yield string(this): |
      "1"
      "-1"
      "300"
      "1.5"
      "12"
      "x"
      null(string)
      "1"
      "true"
      error("e")
    yield duration(this): |
      1ns
      -1ns
      300ns
      1ns
      12ns
      error({message:"cannot cast to duration",on:"x"})
      null(duration)
      1ns
      error({message:"cannot cast to duration",on:true})
      error("e")
    yield bytes(this): |
      0x02
      0x03
      0x5802
      0x000000000000f83f
      0x3132
      0x78
      null(bytes)
      0x01
      0x01
      error("e")
    yield abs(this): |
      1
      1
      300
      1.5
      error({message:"abs: not a number",on:"12"})
      error({message:"abs: not a number",on:"x"})
      null
      1(uint8)
      error({message:"abs: not a number",on:true})
      error({message:"abs: not a number",on:error("e")})
    yield round(this): |
      1
      -1
      300
      2.
      error({message:"round: not a number",on:"12"})
      error({message:"round: not a number",on:"x"})
      null
      1(uint8)
      error({message:"round: not a number",on:true})
      error({message:"round: not a number",on:error("e")})
    yield floor(this): |
      1
      -1
      300
      1.
      error({message:"floor: not a number",on:"12"})
      error({message:"floor: not a number",on:"x"})
      null
      1(uint8)
      error({message:"floor: not a number",on:true})
      error({message:"floor: not a number",on:error("e")})
    yield ceil(this): |
      1
      -1
      300
      2.
      error({message:"ceil: not a number",on:"12"})
      error({message:"ceil: not a number",on:"x"})
      null
      1(uint8)
      error({message:"ceil: not a number",on:true})
      error({message:"ceil: not a number",on:error("e")})
    yield sqrt(this): |
      1.
      NaN
      17.320508075688775
      1.224744871391589
      3.4641016151377544
      error({message:"sqrt: not a number",on:"x"})
      null(float64)
      1.
      error({message:"sqrt: not a number",on:true})
      error({message:"sqrt: not a number",on:error("e")})
    yield log(this): |
      0.
      error({message:"log: illegal argument",on:-1})
      5.703782474656201
      0.4054651081081644
      2.4849066497880004
      error({message:"log: not a number",on:"x"})
      null(float64)
      0.
      error({message:"log: not a number",on:true})
      error({message:"log: not a number",on:error("e")})
    yield max(this,2): |
      2
      2
      300
      2.
      error({message:"max: not a number",on:"12"})
      error({message:"max: not a number",on:"x"})
      null(int64)
      2
      error({message:"max: not a number",on:true})
      error({message:"max: not a number",on:error("e")})
    yield pow(this,2): |
      1.
      1.
      90000.
      2.25
      144.
      error({message:"pow: not a number",on:"x"})
      null(float64)
      1.
      error({message:"pow: not a number",on:true})
      error({message:"pow: not a number",on:error("e")})
    yield compare(this,1,false): |
      0
      -1
      1
      1
      1
      1
      -1
      0
      1
      1
- input: |
    "10.0.0.1"
    "::1"
    "10.1.0.0/8"
    "1h30m"
    "<[ip]>"
    "TRUE"
    "1e999"
    0x6869
    0xff
    %b(enum(a,b))
  queries:
    yield ip(this): |
      10.0.0.1
      ::1
      error({message:"cannot cast to ip",on:"10.1.0.0/8"})
      error({message:"cannot cast to ip",on:"1h30m"})
      error({message:"cannot cast to ip",on:"<[ip]>"})
      error({message:"cannot cast to ip",on:"TRUE"})
      error({message:"cannot cast to ip",on:"1e999"})
      error({message:"cannot cast to ip",on:0x6869})
      error({message:"cannot cast to ip",on:0xff})
      error({message:"cannot cast to ip",on:%b(enum(a,b))})(error({message:string,on:enum(a,b)}))
    yield net(this): |
      error({message:"cannot cast to net",on:"10.0.0.1"})
      error({message:"cannot cast to net",on:"::1"})
      10.0.0.0/8
      error({message:"cannot cast to net",on:"1h30m"})
      error({message:"cannot cast to net",on:"<[ip]>"})
      error({message:"cannot cast to net",on:"TRUE"})
      error({message:"cannot cast to net",on:"1e999"})
      error({message:"cannot cast to net",on:0x6869})
      error({message:"cannot cast to net",on:0xff})
      error({message:"cannot cast to net",on:%b(enum(a,b))})(error({message:string,on:enum(a,b)}))
    yield duration(this): |
      error({message:"cannot cast to duration",on:"10.0.0.1"})
      error({message:"cannot cast to duration",on:"::1"})
      error({message:"cannot cast to duration",on:"10.1.0.0/8"})
      1h30m
      error({message:"cannot cast to duration",on:"<[ip]>"})
      error({message:"cannot cast to duration",on:"TRUE"})
      error({message:"cannot cast to duration",on:"1e999"})
      error({message:"cannot cast to duration",on:0x6869})
      error({message:"cannot cast to duration",on:0xff})
      error({message:"cannot cast to duration",on:%b(enum(a,b))})(error({message:string,on:enum(a,b)}))
    yield bool(this): |
      error({message:"cannot cast to bool",on:"10.0.0.1"})
      error({message:"cannot cast to bool",on:"::1"})
      error({message:"cannot cast to bool",on:"10.1.0.0/8"})
      error({message:"cannot cast to bool",on:"1h30m"})
      error({message:"cannot cast to bool",on:"<[ip]>"})
      true
      error({message:"cannot cast to bool",on:"1e999"})
      error({message:"cannot cast to bool",on:0x6869})
      error({message:"cannot cast to bool",on:0xff})
      error({message:"cannot cast to bool",on:%b(enum(a,b))})(error({message:string,on:enum(a,b)}))
    yield float64(this): |
      error({message:"cannot cast to float64",on:"10.0.0.1"})
      error({message:"cannot cast to float64",on:"::1"})
      error({message:"cannot cast to float64",on:"10.1.0.0/8"})
      error({message:"cannot cast to float64",on:"1h30m"})
      error({message:"cannot cast to float64",on:"<[ip]>"})
      error({message:"cannot cast to float64",on:"TRUE"})
      error({message:"cannot cast to float64",on:"1e999"})
      error({message:"cannot cast to float64",on:0x6869})
      error({message:"cannot cast to float64",on:0xff})
      error({message:"cannot cast to float64",on:%b(enum(a,b))})(error({message:string,on:enum(a,b)}))
    yield string(this): |
      "10.0.0.1"
      "::1"
      "10.1.0.0/8"
      "1h30m"
      "<[ip]>"
      "TRUE"
      "1e999"
      "hi"
      error({message:"cannot cast to string: invalid UTF-8",on:0xff})
      "b"
    yield hex(this): |
      error({message:"hex: string argument is not hexidecimal",on:"10.0.0.1"})
      error({message:"hex: string argument is not hexidecimal",on:"::1"})
      error({message:"hex: string argument is not hexidecimal",on:"10.1.0.0/8"})
      error({message:"hex: string argument is not hexidecimal",on:"1h30m"})
      error({message:"hex: string argument is not hexidecimal",on:"<[ip]>"})
      error({message:"hex: string argument is not hexidecimal",on:"TRUE"})
      error({message:"hex: string argument is not hexidecimal",on:"1e999"})
      "6869"
      "ff"
      error({message:"base64: argument must a bytes or string type",on:%b(enum(a,b))})(error({message:string,on:enum(a,b)}))
    yield base64(this): |
      error({message:"base64: string argument is not base64",on:"10.0.0.1"})
      error({message:"base64: string argument is not base64",on:"::1"})
      error({message:"base64: string argument is not base64",on:"10.1.0.0/8"})
      error({message:"base64: string argument is not base64",on:"1h30m"})
      error({message:"base64: string argument is not base64",on:"<[ip]>"})
      0x4d1504
      error({message:"base64: string argument is not base64",on:"1e999"})
      "aGk="
      "/w=="
      error({message:"base64: argument must a bytes or string type",on:%b(enum(a,b))})(error({message:string,on:enum(a,b)}))
    is(<string>) | grep("<") | yield type(this): |
      <[ip]>
- input: |
    "2020-05-26T15:27:47.5+01:00"
    "2020-05-26 15:27:47.123456789"
    "May 8, 2009 5:57:51 PM"
    "Fri Jul 03 2015 18:04:07 GMT+0100"
    "2012-08-03 18:31:59 +0300 MSK"
    "7 oct 70"
    "2014/3/1"
    "31/1/2014"
    "20140601"
    "1332151919"
    "1384216367189"
    "123"
    "12:00"
    -1500000000
  queries:
    yield time(this): |
      2020-05-26T14:27:47.5Z
      2020-05-26T15:27:47.123456789Z
      2009-05-08T17:57:51Z
      2015-07-03T17:04:07Z
      2012-08-03T15:31:59Z
      1970-10-07T00:00:00Z
      2014-03-01T00:00:00Z
      error({message:"cannot cast to time",on:"31/1/2014"})
      2014-06-01T00:00:00Z
      2012-03-19T10:11:59Z
      2013-11-12T00:32:47.189Z
      1970-01-01T00:00:00.000000123Z
      error({message:"cannot cast to time",on:"12:00"})
      1969-12-31T23:59:58.5Z
    yield bucket(time(this),1h): |
      2020-05-26T14:00:00Z
      2020-05-26T15:00:00Z
      2009-05-08T17:00:00Z
      2015-07-03T17:00:00Z
      2012-08-03T15:00:00Z
      1970-10-07T00:00:00Z
      2014-03-01T00:00:00Z
      error({message:": first argument is not a time",on:error({message:"cannot cast to time",on:"31/1/2014"})})
      2014-06-01T00:00:00Z
      2012-03-19T10:00:00Z
      2013-11-12T00:00:00Z
      1970-01-01T00:00:00Z
      error({message:": first argument is not a time",on:error({message:"cannot cast to time",on:"12:00"})})
      1969-12-31T23:00:00Z
    yield time(this) | is(<time>) | yield strftime("%c|%j %u %w %V|%C%y %l%p %%",this): |
      "Tue May 26 14:27:47 2020|147 2 2 22|2020  2PM %"
      "Tue May 26 15:27:47 2020|147 2 2 22|2020  3PM %"
      "Fri May  8 17:57:51 2009|128 5 5 19|2009  5PM %"
      "Fri Jul  3 17:04:07 2015|184 5 5 27|2015  5PM %"
      "Fri Aug  3 15:31:59 2012|216 5 5 31|2012  3PM %"
      "Wed Oct  7 00:00:00 1970|280 3 3 41|1970 12AM %"
      "Sat Mar  1 00:00:00 2014|060 6 6 09|2014 12AM %"
      "Sun Jun  1 00:00:00 2014|152 7 0 22|2014 12AM %"
      "Mon Mar 19 10:11:59 2012|079 1 1 12|2012 10AM %"
      "Tue Nov 12 00:32:47 2013|316 2 2 46|2013 12AM %"
      "Thu Jan  1 00:00:00 1970|001 4 4 01|1970 12AM %"
      "Wed Dec 31 23:59:58 1969|365 3 3 01|1969 11PM %"
    head 1 | yield strftime("%Q",time(this)),strftime("%",time(this)),strftime(1,this),strftime("",this): |
      error({message:"strftime: failed to compile format: pattern compilation failed: lookup failed: '%Q' was not found in specification set",on:"%Q"})
      error({message:"strftime: failed to compile format: stray % at the end of pattern",on:"%"})
      error({message:"strftime: string value required for format arg",on:1})
      error({message:"strftime: time value required for time arg",on:"2020-05-26T15:27:47.5+01:00"})
- input: |
    {s:" Maße é ",p:"a",n:"$0$$"}
    {s:"a.b..c",p:".",n:""}
    {s:"ab",p:"",n:"-"}
    {s:"ab",p:"(?P<x>a)|(c)",n:"<$x${2}$3>"}
    {s:"f(x)",p:"[(](.)",n:"\\1"}
    {s:"ab",p:"(",n:""}
    {s:null(string),p:"a",n:"b"}
    {s:"a",p:"a",n:null(string)}
    {s:1,p:"a",n:"b"}
    {s:"a",p:1,n:"b"}
  queries:
    yield upper(s): |
      " MAßE É "
      "A.B..C"
      "AB"
      "AB"
      "F(X)"
      "AB"
      null(string)
      "A"
      error({message:"upper: string arg required",on:1})
      "A"
    yield lower(s): |
      " maße é "
      "a.b..c"
      "ab"
      "ab"
      "f(x)"
      "ab"
      null(string)
      "a"
      error({message:"lower: string arg required",on:1})
      "a"
    yield trim(s): |
      "Maße é"
      "a.b..c"
      "ab"
      "ab"
      "f(x)"
      "ab"
      null(string)
      "a"
      error({message:"trim: string arg required",on:1})
      "a"
    yield rune_len(s): |
      8
      6
      2
      2
      4
      2
      0
      1
      error({message:"rune_len: string arg required",on:1})
      1
    yield split(s,p): |
      [" M","ße é "]
      ["a","b","","c"]
      ["a","b"]
      ["ab"]
      ["f(x)"]
      ["ab"]
      null([string])
      ["",""]
      error({message:"split: string arg required",on:1})
      error({message:"split: string arg required",on:1})
    yield join(split(s,"."),p): |
      " Maße é "
      "a.b..c"
      "ab"
      "ab"
      "f(x)"
      "ab"
      ""
      "a"
      error({message:"join: array of string arg required",on:error({message:"split: string arg required",on:1})})
      error({message:"join: separator must be string",on:1})
    yield replace(s,p,n): |
      " M$0$$ße é "
      "abc"
      "-a-b-"
      "ab"
      "f(x)"
      "ab"
      null
      error("replace: an input arg is null")
      error({message:"replace: string arg required",on:1})
      error({message:"replace: string arg required",on:1})
    yield regexp(p,s): |
      ["a"]
      ["a"]
      [""]
      ["a","a",null(string)]
      ["(x","x"]
      error("regexp: error parsing regexp: missing closing ): `(`")
      null([string])
      ["a"]
      error({message:"regexp: string required for second arg",on:1})
      error({message:"regexp: string required for first arg",on:1})
    yield regexp_replace(s,p,n): |
      " Ma$ße é "
      ""
      "-a-b-"
      "<a>b"
      "f\\1)"
      error("regexp_replace: error parsing regexp: missing closing ): `(`")
      null
      error("regexp_replace: 2nd and 3rd args cannot be null")
      error({message:"regexp_replace: string arg required",on:1})
      error({message:"regexp_replace: string arg required",on:1})
    yield levenshtein(s,p): |
      7
      5
      2
      11
      4
      2
      null(int64)
      0
      error({message:"levenshtein: string args required",on:1})
      error({message:"levenshtein: string args required",on:1})
    yield grep(p,s): |
      true
      true
      true
      false
      false
      false
      false
      true
      false
      error({message:"grep(): pattern argument must be a string",on:1})
- input: |
    {a:10.1.2.3,m:12}
    {a:200.1.2.3,m:255.255.0.0}
    {a:130.1.2.3,m:255.0.255.0}
    {a:10.1.2.3,m:33}
    {a:fe80::1:2,m:112}
    {a:fe80::1:2,m:255.0.0.0}
    {a:[10.0.0.1],m:1}
    {a:10.0.0.0/8,m:"8"}
    {a:10.0.0.1,m:"8"}
  queries:
    yield network_of(a): |
      10.0.0.0/8
      200.1.2.0/24
      130.1.0.0/16
      10.0.0.0/8
      error({message:"network_of: not an IPv4 address",on:fe80::1:2})
      error({message:"network_of: not an IPv4 address",on:fe80::1:2})
      error({message:"network_of: not an IP",on:[10.0.0.1]})
      error({message:"network_of: not an IP",on:10.0.0.0/8})
      10.0.0.0/8
    yield network_of(a,m): |
      10.0.0.0/12
      200.1.0.0/16
      error({message:"network_of: mask is non-contiguous",on:255.0.255.0})
      error({message:"network_of: CIDR bit count out of range",on:{address:10.1.2.3,mask:33}})
      fe80::1:0/112
      error({message:"network_of: address and mask have different lengths",on:{address:fe80::1:2,mask:255.0.0.0}})
      error({message:"network_of: not an IP",on:[10.0.0.1]})
      error({message:"network_of: not an IP",on:10.0.0.0/8})
      error({message:"network_of: bad arg for CIDR mask",on:"8"})
    yield cidr_match(10.0.0.0/8,this): |
      true
      false
      false
      true
      false
      false
      true
      false
      true
    yield cidr_match(m,a): |
      error({message:"cidr_match: not a net",on:12})
      error({message:"cidr_match: not a net",on:255.255.0.0})
      error({message:"cidr_match: not a net",on:255.0.255.0})
      error({message:"cidr_match: not a net",on:33})
      error({message:"cidr_match: not a net",on:112})
      error({message:"cidr_match: not a net",on:255.0.0.0})
      error({message:"cidr_match: not a net",on:1})
      error({message:"cidr_match: not a net",on:"8"})
      error({message:"cidr_match: not a net",on:"8"})
    yield len(a): |
      4
      4
      4
      4
      16
      16
      1
      8
      4
- input: |
    {a:1,b:{c:"x"}}
    {a:null,b:null({c:ip})}
    {b:[error(1)]}(=named)
    {a:error("quiet"),b:<t={c:ip}>}
    {a:error("other"),b:2((int64,string))}
  queries:
    yield has(a,b): |
      true
      true
      false
      false
      error("other")
    yield missing(a): |
      false
      false
      true
      true
      error("other")
    yield coalesce(a,b.c): |
      1
      null
      null
      <ip>
      error("other")
    yield has_error(b): |
      false
      false
      true
      false
      false
    yield typeunder(this): |
      <{a:int64,b:{c:string}}>
      <{a:null,b:{c:ip}}>
      <{b:[error(int64)]}>
      <{a:error(string),b:type}>
      <{a:error(string),b:(int64,string)}>
    yield kind(b): |
      "record"
      "record"
      "array"
      "record"
      "union"
    yield nameof(this),nameof(b): |
      error("missing")
      error("missing")
      error("missing")
      error("missing")
      "named"
      error("missing")
      error("missing")
      "t"
      error("missing")
      error("missing")
    yield fields(b): |
      [["c"]]
      [["c"]]
      error("missing")
      [["c"]]
      error("missing")
    yield under(b): |
      {c:"x"}
      null({c:ip})
      [error(1)]
      <{c:ip}>
      2
    yield len(b): |
      1
      1
      1
      1
      error({message:"len: bad type",on:2})
    yield is(a,<int64>),is(a,"null"): |
      true
      false
      false
      true
      false
      false
      false
      false
      false
      false
    yield flatten({b}): |
      [{key:["b","c"],value:"x"}]
      [{key:["b"],value:null({c:ip})}]
      [{key:["b"],value:[error(1)]}]
      [{key:["b"],value:<t={c:ip}>}]
      [{key:["b"],value:2((int64,string))}]
    yield unflatten(flatten({b})): |
      {b:{c:"x"}}
      {b:null({c:ip})}
      {b:[error(1)]}
      {b:<t={c:ip}>}
      {b:2((int64,string))}
- input: |
    {"a.b":1,"a.c":2,d:3}
    {a:1,d:2}
    {"a.b":1,d:2,"a.c":3}
    {a:1,"a.b":2}
  queries:
    nest_dotted(): |
      {a:{b:1,c:2},d:3}
      {a:1,d:2}
      error({message:"nest_dotted(): fields in record a must be adjacent",on:{"a.b":1,d:2,"a.c":3}})
      error({message:"nest_dotted(): duplicate field: \"a.b\"",on:{a:1,"a.b":2}})
- input: |
    [{key:"a",value:1},{key:["a","b"],value:2},{key:["a","c"],value:3}]
    [{key:"a",value:1},{key:"b",value:2},{key:"a",value:3}]
    [{key:1,value:1}]
    "x"
  queries:
    yield unflatten(this): |
      {a:{b:2,c:3}}
      error({message:"duplicate field: \"a\"",on:[{key:"a",value:1},{key:"b",value:2},{key:"a",value:3}]})
      error({message:"invalid key type int64: expected either string or [string]",on:{key:1,value:1}})
      "x"
- input: |
    {b:"2",a:"10.0.0.1",z:1,l:["1","1"]}
    {a:"nowhere",l:["1","x"]}
    {l:[],b:1((int64,string)),r:{y:1,x:"2"}}
    {r:null({x:string}),a:null}(=named)
    {a:10.0.0.1,b:1(port=uint16),l:|[1]|,r:{x:1}}
    null
    "text"
    error(1)
  queries:
    cast(<t={a:ip,b:port=uint16,l:|[int64]|,r:{x:int64}}>): |
      {b:2(port=uint16),a:10.0.0.1,z:1,l:|[1]|}
      {a:error({message:"cannot cast to ip",on:"nowhere"}),l:|[1,error({message:"cannot cast to int64",on:"x"})]|}
      {l:|[]|(|[int64]|),b:1(port=uint16),r:{y:1,x:2}}
      {r:null({x:int64}),a:null(ip)}
      {a:10.0.0.1,b:1(port=uint16),l:|[1]|,r:{x:1}}(=t)
      null(t={a:ip,b:port=uint16,l:|[int64]|,r:{x:int64}})
      "text"
      error(1)
    crop(<t={a:ip,b:port=uint16,l:|[int64]|,r:{x:int64}}>): |
      {b:"2",a:"10.0.0.1",l:["1","1"]}
      {a:"nowhere",l:["1","x"]}
      {l:[]([null]),b:1((int64,string)),r:{x:"2"}}
      {r:null({x:string}),a:null}(=named)
      {a:10.0.0.1,b:1(port=uint16),l:|[1]|,r:{x:1}}(=t)
      null(t={a:ip,b:port=uint16,l:|[int64]|,r:{x:int64}})
      "text"
      error(1)
    fill(<t={a:ip,b:port=uint16,l:|[int64]|,r:{x:int64}}>): |
      {b:"2",a:"10.0.0.1",z:1,l:["1","1"],r:null({x:int64})}
      {a:"nowhere",l:["1","x"],b:null(port=uint16),r:null({x:int64})}
      {l:[]([null]),b:1((int64,string)),r:{y:1,x:"2"},a:null(ip)}
      {r:null({x:string}),a:null,b:null(port=uint16),l:null(|[int64]|)}
      {a:10.0.0.1,b:1(port=uint16),l:|[1]|,r:{x:1}}(=t)
      null(t={a:ip,b:port=uint16,l:|[int64]|,r:{x:int64}})
      "text"
      error(1)
    fit(<t={a:ip,b:port=uint16,l:|[int64]|,r:{x:int64}}>): |
      {b:"2",a:"10.0.0.1",l:["1","1"],r:null({x:int64})}
      {a:"nowhere",l:["1","x"],b:null(port=uint16),r:null({x:int64})}
      {l:[]([null]),b:1((int64,string)),r:{x:"2"},a:null(ip)}
      {r:null({x:string}),a:null,b:null(port=uint16),l:null(|[int64]|)}
      {a:10.0.0.1,b:1(port=uint16),l:|[1]|,r:{x:1}}(=t)
      null(t={a:ip,b:port=uint16,l:|[int64]|,r:{x:int64}})
      "text"
      error(1)
    order(<t={a:ip,b:port=uint16,l:|[int64]|,r:{x:int64}}>): |
      {a:"10.0.0.1",b:"2",l:["1","1"],z:1}
      {a:"nowhere",l:["1","x"]}
      {b:1((int64,string)),l:[]([null]),r:{x:"2",y:1}}
      {a:null,r:null({x:string})}
      {a:10.0.0.1,b:1(port=uint16),l:|[1]|,r:{x:1}}(=t)
      null(t={a:ip,b:port=uint16,l:|[int64]|,r:{x:int64}})
      "text"
      error(1)
    shape(<t={a:ip,b:port=uint16,l:|[int64]|,r:{x:int64}}>): |
      {a:10.0.0.1,b:2(port=uint16),l:|[1]|,r:null({x:int64}),z:1}
      {a:error({message:"cannot cast to ip",on:"nowhere"}),b:null(port=uint16),l:|[1,error({message:"cannot cast to int64",on:"x"})]|,r:null({x:int64})}
      {a:null(ip),b:1(port=uint16),l:|[]|(|[int64]|),r:{x:2,y:1}}
      {a:null(ip),b:null(port=uint16),l:null(|[int64]|),r:null({x:int64})}(=t)
      {a:10.0.0.1,b:1(port=uint16),l:|[1]|,r:{x:1}}(=t)
      null(t={a:ip,b:port=uint16,l:|[int64]|,r:{x:int64}})
      "text"
      error(1)
    cast(<{b:(string,ip)}>): |
      {b:"2"((string,ip)),a:"10.0.0.1",z:1,l:["1","1"]}
      {a:"nowhere",l:["1","x"]}
      error("createStep: incompatible types (int64,string) and (string,ip)")
      {r:null({x:string}),a:null}
      {a:10.0.0.1,b:1(port=uint16),l:|[1]|,r:{x:1}}
      null({b:(string,ip)})
      "text"
      error(1)
    cast(<{l:|{ip:ip}|}>): |
      error("cannot yet use maps in shaping functions (issue #2894)")
      error("cannot yet use maps in shaping functions (issue #2894)")
      error("cannot yet use maps in shaping functions (issue #2894)")
      {r:null({x:string}),a:null}
      error("cannot yet use maps in shaping functions (issue #2894)")
      null({l:|{ip:ip}|})
      "text"
      error(1)
    yield cast(this,"n"): |
      {b:"2",a:"10.0.0.1",z:1,l:["1","1"]}(=n)
      {a:"nowhere",l:["1","x"]}(=n)
      {l:[]([null]),b:1((int64,string)),r:{y:1,x:"2"}}(=n)
      {r:null({x:string}),a:null}(=n)
      {a:10.0.0.1,b:1(port=uint16),l:|[1]|,r:{x:1}}(=n)
      null(n=null)
      "text"(=n)
      error(1)
- input: |
    {a:1,l:[1],r:{x:1},m:|{1:1}|}
    {a:"x",l:|["a"]|,r:{y:1},m:|{"a":"a"}|}
    {a:{x:1},b:null}
    {a:{y:1},b:1.}
  queries:
    fuse(this): |
      <{a:(int64,string,{x:int64,y:int64}),l:[(int64,string)],r:{x:int64,y:int64},m:|{(int64,string):(int64,string)}|,b:float64}>
    drop m | fuse: |
      {a:1((int64,string,{x:int64,y:int64})),l:[1]([(int64,string)]),r:{x:1,y:null(int64)},b:null(float64)}
      {a:"x"((int64,string,{x:int64,y:int64})),l:["a"]([(int64,string)]),r:{x:null(int64),y:1},b:null(float64)}
      {a:{x:1},l:null([(int64,string)]),r:null({x:int64,y:int64}),b:null(float64)}
      {a:{y:1},l:null([(int64,string)]),r:null({x:int64,y:int64}),b:1.}
- input: |
    "HTTP://u:p%40@[::1]:80/a%20b?x=1&x=2&y;z=3&q=a+b#f"
    "mailto:a@example.com"
    "/index.php?"
    "http://a b/"
    "http://h:x/"
    "http://h:99999"
    "%zz"
    ":a"
    1
  queries:
    yield parse_uri(this): |
      {scheme:"http",opaque:null(string),user:"u",password:"p@",host:"::1",port:80(uint16),path:"/a b",query:|{"q":["a b"],"x":["1","2"],"y;z":["3"]}|,fragment:"f"}
      {scheme:"mailto",opaque:"a@example.com",user:null(string),password:null(string),host:null(string),port:null(uint16),path:null(string),query:null(|{string:[string]}|),fragment:null(string)}
      {scheme:null(string),opaque:null(string),user:null(string),password:null(string),host:null(string),port:null(uint16),path:"/index.php",query:null(|{string:[string]}|),fragment:null(string)}
      error({message:"parse_uri: parse \"http://a b/\": invalid character \" \" in host name",on:"http://a b/"})
      error({message:"parse_uri: parse \"http://h:x/\": invalid port \":x\" after host",on:"http://h:x/"})
      error({message:"parse_uri: invalid port: 99999",on:"http://h:99999"})
      error({message:"parse_uri: parse \"%zz\": invalid URL escape \"%zz\"",on:"%zz"})
      error({message:"parse_uri: parse \":a\": missing protocol scheme",on:":a"})
      error({message:"parse_uri: non-empty string arg required",on:1})
- input: |
    "{a:"
    "1}"
    "[1,2] // comment"
    ""
    "!"
  queries:
    not grep("a") not grep("}") | yield parse_zson(this): |
      [1,2]
      null
      error({message:"parse_zson: ZSON syntax error",on:"!"})
- input: |
    "127.0.0.1 - ann [10/Oct/2000:13:55:36 -0700] \"GET /a HTTP/1.0\" 200 - \"-\" \"curl/8\""
    "Sep  3 04:05:06 gate sshd[12]: from fe80::1:2"
    "Sep 13 04:05:06 gate cron: tick"
  queries:
    yield grok("%{COMBINEDAPACHELOG}",this): |
      {clientip:"127.0.0.1",ident:"-",auth:"ann",timestamp:"10/Oct/2000:13:55:36 -0700",verb:"GET",request:"/a",httpversion:"1.0",response:"200",referrer:"\"-\"",agent:"\"curl/8\""}
      error({message:"grok(): value does not match pattern",on:"Sep  3 04:05:06 gate sshd[12]: from fe80::1:2"})
      error({message:"grok(): value does not match pattern",on:"Sep 13 04:05:06 gate cron: tick"})
    yield grok("%{SYSLOGBASE} (from %{IP:peer}|%{WORD:word})",this): |
      error({message:"grok(): value does not match pattern",on:"127.0.0.1 - ann [10/Oct/2000:13:55:36 -0700] \"GET /a HTTP/1.0\" 200 - \"-\" \"curl/8\""})
      {timestamp:"Sep  3 04:05:06",logsource:"gate",program:"sshd",pid:"12",peer:"fe80::1:2"}
      {timestamp:"Sep 13 04:05:06",logsource:"gate",program:"cron",word:"tick"}
    head 1 | yield grok("%{NONE}",this),grok("%{A:a}",this,"A %{INT:n}[.]"),grok("a",this,"INT a"),grok(1,this): |
      error({message:"grok(): the 'NONE' pattern doesn't exist",on:"%{NONE}"})
      {a:"127.",n:"127"}
      error({message:"grok(): the pattern already exist",on:"INT a"})
      error({message:"grok(): pattern argument must be a string",on:1})
- input: |
    "fe80::1%eth0"
    "10.0.0.1%eth0"
  queries:
    yield ip(this): |
      fe80::1
      error({message:"cannot cast to ip",on:"10.0.0.1%eth0"})
- input: |
    "/caf%c3%a9%ff?b=1&a&b=%2B+&c=%zz&d;e#%41"
    "//u:@h:"
    "/?"
  queries:
    yield parse_uri(this) | yield [password,host,path,fragment], query: |
      [null(string),null(string),"/café�","A"]
      |{"a":[""],"b":["1","+ "],"c":["%zz"],"d;e":[""]}|
      ["","h",null(string),null(string)]
      null(|{string:[string]}|)
      [null(string),null(string),"/",null(string)]
      null(|{string:[string]}|)
- input: |
    "000000000000000000000000012"
    "QUJD="
    "QUJD===="
  queries:
    head 2 | yield ksuid(this): |
      0x0000000000000000000000000000000000000040
      error({message:"ksuid: Valid encoded KSUIDs are 27 characters",on:"QUJD="})
    tail 2 | yield base64(this): |
      error({message:"base64: string argument is not base64",on:"QUJD="})
      error({message:"base64: string argument is not base64",on:"QUJD===="})
- input: |
    "171113 14:14:20" "2014:03:31" "2014:03:31 10:20:30" "2014-03-31 10-20-30" "2014-03-31-10-20"
  queries:
    yield time(this): |
      2017-11-13T14:14:20Z
      2014-03-31T00:00:00Z
      2014-03-31T10:20:30Z
      error({message:"cannot cast to time",on:"2014-03-31 10-20-30"})
      error({message:"cannot cast to time",on:"2014-03-31-10-20"})
- input: |
    "/a\u0001\u007f\u0007\n\u00a0\u200bé\"\\x"
  queries:
    yield under(parse_uri(this)).message: |
      "parse_uri: parse \"/a\\x01\\x7f\\a\\n\\u00a0\\u200bé\\\"\\\\x\": net/url: invalid control character in URL"
# Unlike zq, which keeps the sign of these zeros and gives two groups that look the same.
- input: |
    -0.3 0.2 0.
  queries:
    count() by whole:=round(this): |
      {whole:0.,count:3(uint64)}
    this<=0 | count() by whole:=ceil(this): |
      {whole:0.,count:2(uint64)}
