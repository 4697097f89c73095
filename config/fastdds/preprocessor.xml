<?xml version="1.0" encoding="UTF-8"?>
<!-- Used by gesture_preprocessor unless it is given another profile; see docs/cameras.md.
     It requests lost fragments after 1.5 ms instead of 5. With no delay it would request
     fragments that are still in transit, and the duplicates would displace HD frames. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <data_reader profile_name="prompt_repair" is_default_profile="true">
    <times>
      <heartbeatResponseDelay>
        <sec>0</sec>
        <nanosec>1500000</nanosec>
      </heartbeatResponseDelay>
    </times>
  </data_reader>
</profiles>
