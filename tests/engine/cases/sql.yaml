- input: |
    {name:"ann",city:"Oslo",pay:30}(=staff)
    {name:"bob",city:"Oslo",pay:20}(=staff)
    {name:"cy",city:null(string),pay:10}(=staff)
    {name:"ann",customer:"acme",worth:5}(=deal)
    {name:"ann",customer:"apex",worth:7}(=deal)
    {name:"dee",customer:"zeta",worth:1}(=deal)
    {customer:"acme",land:"NO"}(=client)
  queries:
    SELECT * FROM client: |
      {customer:"acme",land:"NO"}(=client)
    select s.name, pay*2 from staff s where city = "Oslo" and not pay <> 20: |
      {name:"bob","pay * 2":40}
    SELECT name FROM staff ORDER BY pay LIMIT 2 | yield upper(name): |
      "CY"
      "BOB"
    SELECT name FROM staff LIMIT 0: |
    SELECT *, pay+1 AS next FROM staff WHERE city IS NULL: |
      {name:"cy",city:null(string),pay:10,next:11}
    SELECT name FROM staff WHERE pay BETWEEN 15 AND 25 OR name IN ("cy","x"): |
      {name:"bob"}
      {name:"cy"}
    SELECT customer FROM deal WHERE customer LIKE "a%e" OR (worth+1)*2 = 4: |
      {customer:"acme"}
      {customer:"zeta"}
    SELECT DISTINCT name FROM deal ORDER BY name DESC: |
      {name:"dee"}
      {name:"ann"}
    SELECT COUNT(DISTINCT city) AS cities, count(distinct name) names FROM staff;: |
      {cities:1(uint64),names:3(uint64)}
    SELECT name FROM deal d GROUP BY name HAVING COUNT(DISTINCT d.customer) > 1 ;: |
      {name:"ann"}
    SELECT COUNT(*), sum(worth)/2 half FROM deal: |
      {count:3(uint64),half:6}
    SELECT name, sum(worth) AS worth FROM deal GROUP BY 1 HAVING sum(worth) > 0 ORDER BY worth: |
      {name:"dee",worth:1}
      {name:"ann",worth:12}
    SELECT upper(name) AS who FROM deal GROUP BY who HAVING count() > 1: |
      {who:"ANN"}
    SELECT customer, s.pay FROM deal d JOIN staff s ON s.name = d.name: |
      {customer:"acme",pay:30}
      {customer:"apex",pay:30}
    SELECT d.name, s.name FROM deal d LEFT JOIN staff s ON d.name = s.name WHERE worth < 6: |
      {name:"ann",name_2:"ann"}
      {name:"dee",name_2:null}
    SELECT s.name, worth FROM deal d RIGHT OUTER JOIN staff s ON d.name = s.name WHERE pay > 10: |
      {name:"ann",worth:5}
      {name:"ann",worth:7}
      {name:"bob",worth:null}
    SELECT name FROM staff s ANTI JOIN deal d ON s.name = d.name: |
      {name:"bob"}
      {name:"cy"}
    SELECT * FROM staff JOIN deal ON staff.name = deal.name JOIN client c ON c.customer = deal.customer: |
      {name:"ann",city:"Oslo",pay:30,customer:"acme",worth:5,land:"NO"}
    SELECT a.name FROM staff a JOIN staff b ON a.city = b.city AND a.pay = b.pay + 10: |
      {name:"ann"}
    SELECT name FROM staff ORDER BY pay LIMIT 1 OFFSET 1: |
      {name:"bob"}
    SELECT DISTINCT name FROM deal OFFSET 1: |
      {name:"dee"}
    SELECT pay offset FROM staff OFFSET 2: |
      {offset:10}
    SELECT c.* FROM client c: |
      {customer:"acme",land:"NO"}(=client)
    SELECT c.*, d.worth AS "how much" FROM deal d JOIN client c USING (customer): |
      {customer:"acme",land:"NO","how much":5}
    SELECT name, worth FROM deal RIGHT JOIN staff USING (name) WHERE pay < 30: |
      {name:"bob",worth:null}
      {name:"cy",worth:null}
- input: |
    {n:1,host:10.0.0.1,port:80(port=uint16),proto:"tcp"(=zenum)}(=conn)
    {n:2,host:10.0.0.1,port:81(port=uint16),proto:"tcp"(=zenum)}(=conn)
    {n:3}(=conn)
    {host:10.0.0.1,port:80.,proto:"tcp",app:"web"}(=known)
    {host:10.0.0.1,port:"81",proto:"tcp",app:"text"}(=known)
  queries:
    SELECT n, app FROM conn JOIN known USING (host, port, proto): |
      {n:1,app:"web"}
    SELECT n, app FROM conn LEFT JOIN known USING (port): |
      {n:1,app:"web"}
      {n:2,app:null}
      {n:3,app:null}
    SELECT n FROM known RIGHT JOIN conn USING (port) ORDER BY n DESC LIMIT 1: |
      {n:3}
