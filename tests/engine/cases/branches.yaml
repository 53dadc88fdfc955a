- input: |
    {l:3,v:"c"}
    {l:1,v:"a"}
    {r:1.,v:"A"}
    {l:null,v:"n"}
    {r:3(uint8),v:"C"}
    {r:1,v:"AA"}
    {l:2,v:"b"}
    {r:null(string),v:"N"}
    {r:4,v:"D"}
  queries:
    fork (=> has(l) => has(r)) | inner join on l=r w:=v: |
      {l:1,v:"a",w:"A"}
      {l:1,v:"a",w:"AA"}
      {l:3,v:"c",w:"C"}
    fork (=> has(l) => has(r)) | left join on l=r w:=v: |
      {l:1,v:"a",w:"A"}
      {l:1,v:"a",w:"AA"}
      {l:2,v:"b"}
      {l:3,v:"c",w:"C"}
      {l:null,v:"n"}
    fork (=> has(l) => has(r)) | right join on l=r w:=v: |
      {r:1.,v:"A",w:"a"}
      {r:1,v:"AA",w:"a"}
      {r:3(uint8),v:"C",w:"c"}
      {r:4,v:"D"}
      {r:null(string),v:"N"}
    fork (=> has(l) => has(r)) | anti join on l=r: |
      {l:2,v:"b"}
      {l:null,v:"n"}
    fork (=> has(l) => has(r)) | join on l=r v: |
      {l:1,v:"a",v_2:"A"}
      {l:1,v:"a",v_2:"AA"}
      {l:3,v:"c",v_2:"C"}
    fork (=> l>0 | sort -r l => r>0) | join on l=r r: |
      {l:3,v:"c",r:3(uint8)}
      {l:1,v:"a",r:1.}
      {l:1,v:"a",r:1}
    fork (=> l>0 | sort l => r>0 | sort r | put l:=r) | merge l | cut l | yield l+0.: |
      1.
      1.
      1.
      2.
      3.
      3.
      4.
    head 1 | fork (=> over [3,1,2] => over [2,9,0]) | merge this | sort this: |
      0
      1
      2
      2
      3
      9
    fork (=> count() => sum(l)) | sort this: |
      6
      9(uint64)
    switch (case l==1 => yield "one" case has(l) => yield "left" default => yield "other") | sort this: |
      "left"
      "left"
      "left"
      "one"
      "other"
      "other"
      "other"
      "other"
      "other"
    switch v (case "a" => yield 1 default => yield 0 case "b" => yield 2) | sort this: |
      0
      0
      0
      0
      0
      0
      0
      1
      2
