<?xml version="1.0" encoding="UTF-8"?>
<!-- Replaces preprocessor.xml where net.core.rmem_max lets a socket hold whole frames.
     The subscriptions announce only UDP locators, so a camera on this host sends through this
     process's large socket buffer instead of its own 512 KB of shared memory. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_buffer</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>4194304</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="preprocessor" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_buffer</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
  <!-- With ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST, ROS adds a shared memory transport. -->
  <data_reader profile_name="udp_only" is_default_profile="true">
    <unicastLocatorList>
      <locator><udpv4/></locator>
    </unicastLocatorList>
  </data_reader>
  <!-- ROS's own subscription rejects a locator list. -->
  <data_reader profile_name="ros_discovery_info"/>
</profiles>
