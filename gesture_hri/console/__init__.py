"""The browser console: a web server and its page. Imports no ROS."""
