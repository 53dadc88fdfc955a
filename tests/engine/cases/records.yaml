- input: |
    {k:"a",xs:[3,1,2],r:{p:1,q:{s:2,t:3}}}
    {k:"b",xs:[],r:{p:2}}
    {k:"c",xs:[5,"five",5],r:null}
    {k:"d"} 1
  queries:
    cut k,r.p: |
      {k:"a",r:{p:1}}
      {k:"b",r:{p:2}}
      {k:"c",r:{p:error("missing")}}
      {k:"d",r:{p:error("missing")}}
      {k:error("missing"),r:{p:error("missing")}}
    cut x:=k,y.z:=xs: |
      {x:"a",y:{z:[3,1,2]}}
      {x:"b",y:{z:[]([null])}}
      {x:"c",y:{z:[5,"five",5]}}
      {x:"d",y:{z:error("missing")}}
      {x:error("missing"),y:{z:error("missing")}}
    cut quiet(r.q): |
      {r:{q:{s:2,t:3}}}
    put r.p:=9,n:=k: |
      {k:"a",xs:[3,1,2],r:{p:9,q:{s:2,t:3}},n:"a"}
      {k:"b",xs:[]([null]),r:{p:9},n:"b"}
      {k:"c",xs:[5,"five",5],r:{p:9},n:"c"}
      {k:"d",r:{p:9},n:"d"}
      error({message:"put: not a record",on:1})
    put k.x:=1: |
      {k:{x:1},xs:[3,1,2],r:{p:1,q:{s:2,t:3}}}
      {k:{x:1},xs:[]([null]),r:{p:2}}
      {k:{x:1},xs:[5,"five",5],r:null}
      {k:{x:1}}
      error({message:"put: not a record",on:1})
    put n:=quiet(r.p): |
      {k:"a",xs:[3,1,2],r:{p:1,q:{s:2,t:3}},n:1}
      {k:"b",xs:[]([null]),r:{p:2},n:2}
      {k:"c",xs:[5,"five",5],r:null}
      {k:"d"}
      error({message:"put: not a record",on:1})
    put this[k]:=1: |
      {k:"a",xs:[3,1,2],r:{p:1,q:{s:2,t:3}},a:1}
      {k:"b",xs:[]([null]),r:{p:2},b:1}
      {k:"c",xs:[5,"five",5],r:null,c:1}
      {k:"d",d:1}
      error({message:"put: not a record",on:1})
    cut this[k][r.p]:=1: |
      {a:{"1":1}}
      {b:{"2":1}}
      error({message:"cut: missing",on:{k:"c",xs:[5,"five",5],r:null}})(error({message:string,on:{k:string,xs:[(int64,string)],r:null}}))
      error({message:"cut: missing",on:{k:"d"}})
      error({message:"cut: missing",on:1})
    drop r.q.s,xs: |
      {k:"a",r:{p:1,q:{t:3}}}
      {k:"b",r:{p:2}}
      {k:"c",r:null}
      {k:"d"}
      1
    drop r.p: |
      {k:"a",xs:[3,1,2],r:{q:{s:2,t:3}}}
      {k:"b",xs:[]([null])}
      {k:"c",xs:[5,"five",5],r:null}
      {k:"d"}
      1
    drop k: |
      {xs:[3,1,2],r:{p:1,q:{s:2,t:3}}}
      {xs:[]([null]),r:{p:2}}
      {xs:[5,"five",5],r:null}
      1
    rename key:=k,r.n:=r.p: |
      {key:"a",xs:[3,1,2],r:{n:1,q:{s:2,t:3}}}
      {key:"b",xs:[]([null]),r:{n:2}}
      {key:"c",xs:[5,"five",5],r:null}
      {key:"d"}
      1
    rename xs:=k: |
      error({message:"rename: duplicate field: \"xs\"",on:{k:"a",xs:[3,1,2],r:{p:1,q:{s:2,t:3}}}})
      error({message:"rename: duplicate field: \"xs\"",on:{k:"b",xs:[]([null]),r:{p:2}}})
      error({message:"rename: duplicate field: \"xs\"",on:{k:"c",xs:[5,"five",5],r:null}})(error({message:string,on:{k:string,xs:[(int64,string)],r:null}}))
      {xs:"d"}
      1
    fuse: |
      {k:"a",xs:[3,1,2],r:{p:1,q:{s:2,t:3}}}
      {k:"b",xs:[]([null]),r:{p:2}}
      {k:"c",xs:[5,"five",5],r:null}
      {k:"d"}
      1((int64,{k:string,xs:[(int64,string)],r:{p:int64,q:{s:int64,t:int64}}}))
    explode xs,r by int64 as n: |
      {n:3}
      {n:1}
      {n:2}
      {n:1}
      {n:2}
      {n:3}
      {n:2}
      {n:5}
      {n:5}
- input: |
    {a:1.,b:null}
    {a:2.,b:"x"}
    {c:1.5}
  queries:
    shape: |
      {a:1,b:null(string)}
      {a:2,b:"x"}
      {c:1.5}
- input: |
    {x:[1]} {x:["a"]} {x:1} {x:[2],y:1}
  queries:
    fuse(this): |
      <{x:(int64,[int64],[(int64,string)]),y:int64}>
    merge x | tail 1: |
      {x:[2],y:1}
