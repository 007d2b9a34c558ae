<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-voxloom">
    <comment>Voxloom project</comment>
    <icon name="voxloom"/>
    <glob pattern="*.voxloom"/>
  </mime-type>
  <mime-type type="application/x-nifti">
    <comment>NIfTI image</comment>
    <glob pattern="*.nii"/>
    <glob pattern="*.nii.gz"/>
  </mime-type>
  <mime-type type="application/x-mrtrix-image">
    <comment>MRtrix image</comment>
    <glob pattern="*.mif"/>
    <glob pattern="*.mif.gz"/>
    <glob pattern="*.mih"/>
  </mime-type>
  <mime-type type="application/x-nrrd">
    <comment>NRRD image</comment>
    <glob pattern="*.nrrd"/>
    <glob pattern="*.nhdr"/>
  </mime-type>
  <mime-type type="application/x-mrc">
    <comment>MRC map</comment>
    <glob pattern="*.mrc"/>
    <glob pattern="*.mrcs"/>
    <glob pattern="*.ccp4"/>
    <glob pattern="*.map.gz"/>
  </mime-type>
  <mime-type type="application/x-metaimage">
    <comment>MetaImage</comment>
    <glob pattern="*.mha"/>
    <glob pattern="*.mhd"/>
  </mime-type>
  <mime-type type="application/x-tractogram">
    <comment>Tractogram</comment>
    <glob pattern="*.tck"/>
    <glob pattern="*.trk"/>
    <glob pattern="*.trx"/>
  </mime-type>
  <mime-type type="application/x-swc">
    <comment>SWC network</comment>
    <glob pattern="*.swc"/>
    <glob pattern="*.eswc"/>
  </mime-type>
  <mime-type type="application/x-nexus">
    <comment>NeXus scan</comment>
    <glob pattern="*.nxs"/>
  </mime-type>
</mime-info>
