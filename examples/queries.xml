<?xml version="1.0" encoding="UTF-8"?>
<queries>
  <query client="8"><platform>Android</platform><time>18:54:20</time></query>
  <query client="23"><platform>iPhone OS</platform><time>00:12:00</time></query>
  <query client="23"><platform>iPhone OS</platform><time>19:19:44</time></query>
  <query client="31"><platform>Android</platform><time>23:59:54</time></query>
  <query client="40"><platform>Windows Phone</platform><time>07:00:31</time></query>
  <query client="8"><platform>Android</platform><time>00:00:06</time></query>
  <query client="52"><platform>Windows Phone</platform><time/></query>
  <query client="57"><platform>iPhone OS</platform><time>11:03:09</time></query>
  <query client="40"><platform>Windows Phone</platform><time>21:00:00</time></query>
  <query client="64"><platform>Android</platform><time>09:41:17</time></query>
</queries>
