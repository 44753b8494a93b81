kiln_add_part(device_interp FOLDERS runtime/devices/interp)
