"""The Hosts page: the list, the logins and the map."""
