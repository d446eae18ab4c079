<?xml version="1.0" encoding="UTF-8"?>
<menu>
  <food id="1">
    <name>Buckwheat crêpe</name>
    <price>6.50</price>
    <calories>410</calories>
    <tag>vegetarian</tag>
    <tag>gluten-free</tag>
  </food>
  <food id="2">
    <name>Eggs, two, on rye</name>
    <price>5.00</price>
    <calories>380</calories>
    <tag>vegetarian</tag>
  </food>
  <!-- <food id="3"><name>Kedgeree is off today</name></food> -->
  <food id="4">
    <name>Kippers &amp; toast</name>
    <price>8.25</price>
    <calories>520</calories>
  </food>
</menu>
