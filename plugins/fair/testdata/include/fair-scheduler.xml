<?xml version="1.0"?>
<allocations>
  <queue name="etl">
    <weight>2</weight>
    <maxRunningApps>4</maxRunningApps>
  </queue>
</allocations>
